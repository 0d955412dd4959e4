import { appendFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { openSession } from "../../lib/session/open";
import { Sandbox } from "../support/sandbox";
import { expire, keeperOf } from "../support/sessions";
import { freeze, freezeOutsideLock, holdLock, startStubborn } from "./support";

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("a frozen holder of the lock does not hold up %s, nor its records", async (signal, code) => {
  const box = new Sandbox();
  const run = await startStubborn(box);
  await holdLock(box.journalPath("s"));

  run.kill(signal);

  expect(await run.exited).toBe(code);
  expect(box.processes()).toEqual([]);
  expect(box.journal("s").at(-1)).toMatchObject({ type: "leave", exitCode: code });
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

test("a holder that was taken for frozen decides again on what was written meanwhile", async () => {
  const box = new Sandbox();
  await box.oma(["run", "--session-id", "s", "false"]);
  const request = { project: { root: box.dir }, config: await loadConfig([]), command: "test", id: "s" };
  const session = await openSession(request);
  onTestFinished(() => session.close());
  const finish = { type: "finish", at: Date.now(), task: "run", outcome: "completed" };

  await session.admit({
    scope: session.scope,
    facts: (state) => {
      if (state.tasks.get("run").finish.outcome === "completed") return [];
      appendFileSync(box.journalPath("s"), `${JSON.stringify(finish)}\n`);
      return [{ type: "claim", owner: session.ownerId, tasks: ["run"] }];
    },
  });

  expect(box.journal("s").at(-1)).toEqual(finish);
});
