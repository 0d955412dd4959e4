import { expect, test } from "vitest";
import { spend } from "./claude-lines";
import { hang, Project, waitFor } from "./project";

const capped = (quota_cap, config = {}) => new Project({ session: { quota_cap }, ...config });
const cappedClaude = (cap, claude) => capped(cap, { default_cli: "claude" }).withClaude(claude);
const agents = (count, task = "true") => Array.from({ length: count }, () => ({ agent: "dev", task }));

test("20 racing spawns against spawn_count 5 run exactly 5", async () => {
  const box = capped({ spawn_count: 5 });

  const results = await Promise.all(Array.from({ length: 20 }, () => box.spawnAgent("echo >>runs")));

  expect(results.map(({ code }) => code).sort()).toEqual([...Array(5).fill(0), ...Array(15).fill(123)]);
  expect(box.lines("runs")).toHaveLength(5);
  expect(await box.status("s")).toMatchObject({ spawns: 5, stopReason: "quota" });
});

test("in parallel a cap refuses new agents, while running ones, their checks and plain commands finish", async () => {
  const box = capped({ spawn_count: 1 });

  const { code, stderr } = await box.parallel([
    { id: "running", task: `touch started; ${waitFor("go")}`, verify: "true" },
    { id: "gate", run: waitFor("started") },
    { id: "refused", task: "true", needs: ["gate"], setup: "touch wasted" },
    { id: "command", run: "touch go", needs: ["gate"] },
  ]);

  expect(code).toBe(123);
  expect(stderr).toContain("quota_cap.spawn_count is reached: 1 of 1");
  expect(await box.states()).toMatchObject({ running: "completed", refused: "quota", command: "completed" });
  expect(box.has("wasted")).toBe(false);
});

test("retries, resumes and begun runs all count as spawns", async () => {
  const box = capped({ spawn_count: 3 });
  await box.agent("begin", "dev", "own", "s");

  expect((await box.spawnAgent("echo >>runs; false", "--retries=9", "--backoff-seconds=0")).code).toBe(123);
  expect((await box.agent("resume", "s")).code).toBe(123);
  expect((await box.agent("begin", "dev", "more", "s")).code).toBe(123);
  expect(box.lines("runs")).toHaveLength(2);
});

test.each([
  [{ tokens: 200 }, "tokens"],
  [{ cost_usd: 0.2 }, "cost_usd"],
  [{ per_vendor: { claude: 150 } }, "per_vendor.claude"],
])("%j refuses the next agent once usage reaches it", async (cap, key) => {
  const box = cappedClaude(cap, { tokens: 100, result: { total_cost_usd: 0.1 } });

  const { code, stderr } = await box.parallel(agents(3), "--concurrency=1");

  expect(code).toBe(123);
  expect(stderr).toContain(`quota_cap.${key} is reached`);
  expect(Object.values(await box.states())).toEqual(["completed", "completed", "quota"]);
});

test("a vendor at its own cap gives way to the fallback", async () => {
  const box = cappedClaude({ per_vendor: { claude: 100 } });

  const { code } = await box.parallel(agents(2), "--concurrency=1", "--fallback-vendors=shell");

  expect(code).toBe(0);
  expect(await box.status("s")).toMatchObject({ tasks: [{ vendor: "claude" }, { vendor: "shell", attempts: 1 }] });
});

test("with interrupt, passing a cap stops the agents of every command in the session", async () => {
  const box = cappedClaude({ tokens: 500, interrupt: true });
  const bystander = box.startSpawn(hang());
  await box.until("started");

  const { code } = await box.spawnAgent(`${spend(600)}; ${hang()}`);

  expect([code, await bystander.exited]).toEqual([123, 123]);
  expect(box.processes()).toEqual([]);
  expect(await box.status("s")).toMatchObject({ stopReason: "quota", usage: { tokens: 600 } });
});

test("without it, the agent that passes a cap finishes", async () => {
  const box = cappedClaude({ tokens: 500 });
  const oma = box.startSpawn(`${spend(600)}; touch started; ${waitFor("go")}`);
  await box.until("started");
  await expect.poll(() => box.events("usage")).not.toEqual([]);

  expect((await box.spawnAgent("true")).code).toBe(123);
  box.write("go", "");
  expect(await oma.exited).toBe(0);
});

test("oma says when a vendor reports nothing that a cap could count", async () => {
  const box = capped({ tokens: 10, cost_usd: 1 });

  const { code, stderr } = await box.parallel(agents(2));

  expect(code).toBe(0);
  expect(stderr.match(/shell reports no \w+/g)).toEqual(["shell reports no tokens", "shell reports no cost"]);
});
