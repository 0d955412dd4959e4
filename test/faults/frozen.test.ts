import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { expire, keeperOf } from "../support/sessions";
import { freeze, freezeOutsideLock, holdLock, startStubborn } from "./support";

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("a frozen holder of the lock does not hold up %s", async (signal, code) => {
  const box = new Sandbox();
  const run = await startStubborn(box);
  await holdLock(box.journalPath("s"));

  run.kill(signal);

  expect(await run.exited).toBe(code);
  expect(box.processes()).toEqual([]);
  expect((await run.done).stderr).toContain("stays locked");
  expect((await box.status("s")).stopReason).toBe(signal === "SIGINT" ? "cancelled" : null);
});

test("a frozen holder of the lock does not hold up the deadline", async () => {
  const box = new Sandbox();
  const run = await startStubborn(box, ["--timeout", "6"]);
  await holdLock(box.journalPath("s"));

  expect(await run.exited).toBe(124);
  expect(box.processes()).toEqual([]);
});

test("cancel gets past a frozen holder of the lock, and past a frozen owner", async () => {
  const box = new Sandbox();
  const run = await startStubborn(box);
  await holdLock(box.journalPath("s"));
  await freeze(run.pid);

  expect((await box.oma(["agent", "cancel", "s"])).code).toBe(0);

  expect(box.processes().map(({ pid }) => pid)).toEqual([run.pid]);
  run.kill("SIGCONT");
  expect(await run.exited).toBe(130);
});

test("a frozen keeper ends its tree once oma is killed", async () => {
  const box = new Sandbox();
  const run = await startStubborn(box);
  await freeze(run.pid);
  await freeze(keeperOf(box, "s"));

  run.kill("SIGKILL");

  await expect.poll(() => box.processes()).toEqual([]);
});

test("an oma that was frozen past the deadline starts no further task", async () => {
  const box = new Sandbox();
  const first = ": >ready; until [ -e go ]; do sleep 0.02; done; : >finished";
  box.write("tasks.yaml", { concurrency: 1, tasks: [{ run: first }, { run: ": >second" }] });
  const run = box.start(["agent", "parallel", "tasks.yaml", "--session-id", "s"]);
  await box.until("ready");
  await expect.poll(() => box.journal("s").at(-1).type).toBe("leader");
  await freezeOutsideLock(box, run.pid);
  box.write("go", "");
  await box.until("finished");
  await expire(box, "s");

  run.kill("SIGCONT");

  expect(await run.exited).toBe(124);
  expect(box.has("second")).toBe(false);
});

test("a cancel that could not have the lock still refuses new work afterwards", async () => {
  const box = new Sandbox();
  await box.oma(["run", "--session-id", "s", "true"]);
  const holder = box.spawn(["flock", box.journalPath("s"), "sh", "-c", "touch locked; read -r _"], { input: null });
  await box.until("locked");
  const before = box.journal("s");

  expect((await box.oma(["agent", "cancel", "s"])).code).toBe(0);

  expect(box.journal("s")).toEqual(before);
  holder.stdin.end();
  await holder.exited;
  expect(await box.oma(["run", "--session-id", "s", "echo", "ran"])).toMatchObject({ code: 130, stdout: "" });
});
