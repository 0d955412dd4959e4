import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { hangOnce } from "../e2e/project";
import { Repository } from "./repository";

const CHECKPOINT = "refs/oma/checkpoints/s/t";

test("a stop leaves a checkpoint, from which a worktree that has gone is made again", async () => {
  const box = new Repository();
  const oma = box.startTask({ setup: "touch .env", run: `printf 'step\\0\\n' >>work; ${hangOnce()}` });
  await box.until("started");
  await box.expire();
  expect((await oma.done).stderr).toContain(`checkpoint ${CHECKPOINT}: 1 file changed`);
  expect([box.changedOn(CHECKPOINT), box.changedOn()]).toEqual([["work"], []]);

  rmSync((await box.task("t")).worktree.path, { recursive: true });
  expect(await box.prune()).toMatch(/holds unfinished work/);
  await box.sh("oma agent diff s t | git apply");
  expect(box.read("work")).toBe("step\0\n");

  expect((await box.agent("resume", "s", "--as=next")).code).toBe(0);
  expect([box.git("show", "oma/s/t:work"), box.git("for-each-ref", "refs/oma")]).toEqual(["step\0\nstep\0", ""]);
});

test("a stop during oma's own commit does not run the work again", async () => {
  const box = new Repository({ ".gitattributes": "work filter=slow\n" });
  box.git("config", "filter.slow.clean", `${hangOnce()}; cat`);
  const oma = box.startTask({ run: "echo once >>work" });
  await box.until("started");
  oma.kill("SIGKILL");
  await oma.done;

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect([box.git("show", "oma/s/t:work"), box.commands()]).toEqual(["once", []]);
});

test("a retry is not held up by the lock of a git that was killed", async () => {
  const box = new Repository();
  const run = '[ -e work ] || { touch work "$(git rev-parse --git-path index.lock)"; exit 1; }; git add work';

  expect(await box.run({ run, retries: 1, backoff_seconds: 0 })).toMatchObject({ state: "completed", attempts: 2 });
});

test("diff names the task that it cannot find", async () => {
  const box = new Repository();
  await box.run({ id: "t", run: "true" });

  expect(await box.agent("diff", "s", "nope")).toMatchObject({ code: 125, stderr: expect.stringContaining('"nope"') });
});
