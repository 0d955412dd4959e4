import { expect, test } from "vitest";
import { hang, Project, waitFor } from "./project";

const node = (script) => `"${process.execPath}" -e '${script}'`;
const HOG = node("globalThis.held = Buffer.alloc(120e6, 1); setInterval(() => {}, 1000)");

test("a silent attempt is ended with its own reason, and retried", async () => {
  const box = new Project();

  const { code } = await box.spawnAgent(hang(), "--idle-timeout-seconds=0.3", "--retries=1", "--backoff-seconds=0");

  expect(code).toBe(1);
  expect(await box.task()).toMatchObject({ state: "failed", stopReason: "idle", attempts: 2 });
  expect(box.processes()).toEqual([]);
});

test("the memory cap counts the whole tree, and the retry is told", async () => {
  const box = new Project();
  const task = `grep -q max_memory_mb && exit; setsid ${HOG} & ${HOG}`;

  const { code } = await box.parallel({ defaults: { max_memory_mb: 220, retries: 1 }, tasks: [{ id: "dev", task }] });

  expect(code).toBe(0);
  expect(box.events("end")[0]).toMatchObject({ stop: "memory" });
  expect((await box.task()).peakMemoryMb).toBeGreaterThan(220);
});

test("CPU time and peak memory are recorded without any cap", async () => {
  const box = new Project();

  await box.spawnAgent(node("Buffer.alloc(100e6, 1); while (process.cpuUsage().user < 2e5);"));

  const { cpuSeconds, peakMemoryMb } = await box.task();
  expect(cpuSeconds).toBeGreaterThanOrEqual(0.2);
  expect(peakMemoryMb).toBeGreaterThan(95);
});

test("a task's timeout covers all its attempts and resumes, and ends only that task", async () => {
  const box = new Project();
  const oma = box.startParallel([
    { id: "dev", run: "false", retries: 1000, backoff_seconds: 0.1, timeout_seconds: 0.5 },
    { id: "other", run: waitFor("go") },
  ]);
  await expect.poll(() => oma.output.stderr).toContain("[dev] timeout");
  box.write("go", "");

  expect(await oma.exited).toBe(1);
  expect(await box.status("s")).toMatchObject({
    stopReason: null,
    tasks: [{ state: "timeout", stopReason: "task-timeout" }, { state: "completed" }],
  });
  expect((await box.json("resume", "s")).json.tasks[0].status).toBe("blocked");
});

test("a task's timeout never outlasts the session", async () => {
  const box = new Project();

  const { stdout } = await box.spawnAgent("echo $OMA_EXECUTION_DEADLINE", "--timeout=1h", "--task-timeout-seconds=2h");

  expect(stdout.trim()).toBe((await box.status("s")).deadline);
});

test("reserve_seconds stops agents early, and leaves them partial whatever their checks say", async () => {
  const box = new Project();
  const tasks = [
    { id: "enough", task: hang("a"), verify: "test -e a" },
    { id: "too-little", task: hang("b"), verify: "false", retries: 3 },
  ];
  const oma = box.startParallel({ defaults: { reserve_seconds: 600 }, tasks }, "--timeout=1h");
  await box.until("a", "b");

  await box.oma(["run", "--session-id=s", "--timeout-seconds=600", "--", "true"]);

  expect(await oma.exited).toBe(124);
  expect(await box.task("enough")).toMatchObject({ state: "partial", reason: expect.stringContaining("they passed") });
  expect(await box.task("too-little")).toMatchObject({ state: "partial", stopReason: "reserve", attempts: 1 });
  expect(box.processes()).toEqual([]);
});

test("an agent that the reserve leaves no time for has not completed, whatever its check says", async () => {
  const box = new Project();

  const { code } = await box.spawnAgent("touch ran", "--timeout=10m", "--reserve-seconds=1h", "--verify=true");

  expect(code).toBe(124);
  expect(box.has("ran")).toBe(false);
});

test("a budget that nobody shortens runs out by itself", async () => {
  const box = new Project({ session: { execution: { timeout_seconds: 1 } } });

  expect((await box.spawnAgent(hang(), "--retries=9")).code).toBe(124);
  expect(box.processes()).toEqual([]);
});
