import { describe, expect, test } from "vitest";
import { Project } from "./project";

const NO_BACKOFF = "--backoff-seconds=0";
const COUNT = 'echo >>"$P/../runs"';
const runs = (box) => box.read("../runs").length;

test("until_pass retries until the check passes", async () => {
  const box = new Project();

  const { code } = await box.spawnAgent("echo >>n", "--until-pass", "--verify=test $(wc -l <n) = 5", NO_BACKOFF);

  expect(code).toBe(0);
  expect(await box.task()).toMatchObject({ state: "completed", attempts: 5 });
});

describe("an agent that changes no file", () => {
  test("stalls after two like failures, whatever the check writes or how long it took", async () => {
    const box = new Project();
    const check = '--verify=echo x >>coverage; echo "failed in 0.$$s"; false';

    const { code, stderr } = await box.spawnAgent(COUNT, "--until-pass", check, NO_BACKOFF);

    expect([code, runs(box)]).toEqual([1, 2]);
    expect(stderr).toContain("changed no file");
    expect(await box.task()).toMatchObject({ state: "failed", stopReason: "stalled" });
  });

  test("goes on while the failures differ", async () => {
    const box = new Project();

    await box.spawnAgent(COUNT, "--retries=3", "--verify=wc -l <../runs; false", NO_BACKOFF);

    expect(await box.task()).toMatchObject({ state: "failed", stopReason: null, attempts: 4 });
  });
});

test("a command keeps all its retries, for it may be waiting on something else", async () => {
  const box = new Project();

  await box.parallel([{ run: `${COUNT}; false`, retries: 3, backoff_seconds: 0 }]);

  expect(runs(box)).toBe(4);
});

test.each([
  ["attempt_timeout_seconds", "task", "attempt-timeout"],
  ["verify_timeout_seconds", "verify", "verify-timeout"],
])("%s ends one step, and the retry goes on", async (limit, step, stop) => {
  const box = new Project();
  const hangsOnce = "[ -e hung ] || { touch hung; sleep 600; }";

  await box.parallel([{ id: "dev", task: "true", [step]: hangsOnce, [limit]: 1, retries: 9, backoff_seconds: 0 }]);

  expect(await box.task()).toMatchObject({ state: "completed" });
  expect(box.journal("s")).toContainEqual(expect.objectContaining({ type: "end", stop }));
  expect(box.processes()).toEqual([]);
});

test("a limit that is given twice keeps the tighter value, and is named as it was typed", async () => {
  const box = new Project();

  await box.spawnAgent("true", "--timeout=10m", "--timeout=9h");

  const { deadline, startedAt, deadlineSource } = await box.status("s");
  expect([Date.parse(deadline) - Date.parse(startedAt), deadlineSource]).toEqual([600_000, "--timeout"]);
});
