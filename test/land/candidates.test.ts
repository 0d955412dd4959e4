import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hang, hangOnce, waitFor } from "../e2e/project";
import { Repository } from "./repository";

/** A prompt under which each candidate does something else. */
const byNumber = (...scripts) =>
  `case $OMA_TASK_ID in ${scripts.map((script, index) => `*-${index + 1}) ${script};;`).join(" ")} esac`;

const statesOf = ({ subtasks }) => subtasks.map(({ state }) => state);

test("the first candidate to pass is the task's result, and the rest are stopped and kept", async () => {
  const box = new Repository();
  const prompt = byNumber(
    "touch wrong",
    `${waitFor("../started")}; ${waitFor("../refused")}; cp given right; echo my answer`,
    `touch draft; ${hang("../started")}`,
  );
  const tasks = [
    { id: "before", run: "echo given >given" },
    { id: "fix", task: prompt, candidates: 3, needs: ["before"], verify: 'test -e right || ! touch "$P/../refused"' },
    { id: "after", run: "cp right seen", needs: ["fix"] },
  ];

  const { code, stderr } = await box.parallel(tasks, "--land");

  expect([code, box.landed(), box.processes()], stderr).toEqual([0, ["given", "right", "seen"], []]);
  const task = await box.task("fix");
  expect([task.winner, statesOf(task)]).toEqual(["fix.candidate-2", ["failed", "completed", "cancelled"]]);
  expect(stderr).toMatch(/fix +completed.*\n +fix.candidate-2 won\n +answer: my answer/);
  expect([(await box.agent("wait", "s")).code, (await box.agent("resume", "s")).code]).toEqual([0, 0]);
  await box.agent("prune", "s");
  expect(existsSync(join(task.subtasks[2].worktree.path, "draft"))).toBe(true);
});

test("candidates may have different vendors; if none passes the task fails, and their usage adds up", async () => {
  const box = new Repository().withClaude();
  const candidates = [{ vendor: "claude" }, { vendor: "shell" }, { vendor: "claude" }];

  const { code } = await box.parallel([{ id: "fix", task: "touch a", candidates, verify: "false" }]);

  const { usage, tasks } = await box.status("s");
  expect([code, usage.tokens, box.landed("oma/s/fix")]).toEqual([1, 200, []]);
  expect(tasks).toMatchObject([{ state: "failed", reason: "no candidate passed", usage, subtasks: candidates }]);
});

test("a cancel of the task stops every candidate, a resume goes on with them, and new words go to the winner", async () => {
  const box = new Repository();
  const prompt = byNumber(`echo work >>a; ${hangOnce("../first")}`, hang("../second"));
  const oma = box.startSpawn(prompt, "--candidates", "2");
  await box.until("../first", "../second");

  await box.agent("cancel", "s", "dev");

  expect([(await oma.done).code, box.processes()]).toEqual([130, []]);
  expect(statesOf(await box.task())).toEqual(["cancelled", "cancelled"]);
  expect((await box.agent("resume", "s", "--as", "t")).code).toBe(0);
  expect(box.git("show", "oma/s/dev:a")).toBe("work\nwork");

  expect((await box.agent("resume", "t", "-m", "echo work >>a")).code).toBe(0);
  expect(box.git("show", "oma/s/dev:a")).toBe("work\nwork\nwork");
});
