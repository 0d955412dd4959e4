import { expect, test } from "vitest";
import { say, spend } from "./claude-lines";
import { hang, Project } from "./project";

const claudeProject = (config = {}, options = {}) =>
  new Project({ default_cli: "claude", ...config }).withClaude(options);

test("--max-cost stops a running agent on an estimate, and holds for later commands that do not repeat it", async () => {
  const box = claudeProject({ session: { quota_cap: { cost_usd: 100 } } });

  const { code, stderr } = await box.spawnAgent(`${spend(2e6)}; ${hang()}`, "--max-cost=1");

  expect(code).toBe(123);
  expect(stderr).toContain("$2.00 (estimated)");
  expect(box.processes()).toEqual([]);
  expect((await box.agent("resume", "s")).code).toBe(123);
  expect(box.has("call-2.argv")).toBe(false);

  const fresh = await box.agent("resume", "s", "--as=next", "--timeout-seconds=600");
  expect(fresh.stderr).toContain("cost_usd is reached: 2 of 1");
});

test("the vendor's own figure replaces the estimate", async () => {
  const box = claudeProject({}, { tokens: 1e6, result: { total_cost_usd: 0.25 } });

  await box.spawnAgent(spend(1e6));

  expect((await box.status("s")).usage).toEqual({ tokens: 1e6, costUsd: 0.25 });
});

test("a nested command cannot raise the cap, and its own lower cap binds only itself", async () => {
  const box = claudeProject();
  box.write("spender.md", `${spend(2e6)}; sleep 600`);
  const nested = (id, cap) => `oma agent spawn ${id} spender.md s --max-cost=${cap}; echo $? >>codes`;

  const { code } = await box.spawnAgent(
    `${nested("low", 1)}; ${nested("high", 100)}; sleep 600`,
    "--vendor=shell",
    "--max-cost=3",
  );

  expect(code).toBe(123);
  expect(box.lines("codes")[0]).toBe("123");
  expect((await box.task("low")).reason).toContain("2 of 1");
  expect((await box.task("dev")).reason).toContain("4 of 3");
});

test("under a cap, a model without a price is refused before anything starts, until the config gives one", async () => {
  const box = new Project();
  box.program("codex", `touch "$P/started"; echo '{"type":"turn.completed","usage":{"input_tokens":1000000}}'`);
  const tasks = [{ run: "touch started" }, { agent: "dev", task: "x", model: "openai/gpt-99" }];

  const refused = await box.parallel(tasks, "--max-cost=5");

  expect(refused.code).toBe(125);
  expect(refused.stderr).toContain("\nprices:\n  gpt-99: {input: ");
  expect(box.has("started")).toBe(false);

  box.config({ prices: { "gpt-99": { input: 2, output: 8 } } });
  expect((await box.parallel(tasks)).code).toBe(0);
  expect((await box.status("s")).usage).toMatchObject({ costUsd: 2, estimatedUsd: 2 });
});

test("under a cap, an agent is stopped when a model without a price turns up", async () => {
  const box = new Project();
  box.program("gemini", `echo '{"type":"init","model":"unheard-of"}'; sleep 600`);

  const { code, stderr } = await box.spawnAgent("x", "--vendor=gemini", "--max-cost=5");

  expect(code).toBe(125);
  expect(stderr).toContain("prices: {unheard-of: {input: ");
});

test("after a stop, a backlog is skipped and said to be, and the usage at its end still counts", async () => {
  const box = claudeProject();
  const flood = `yes '{"never closed' | head -c 40000000`;
  const oma = box.startSpawn(`${flood}; echo; ${spend(500)}; ${hang()}`);
  await box.until("started");

  await box.agent("cancel", "s");

  expect((await oma.done).stderr).toMatch(/not counted: any usage in \d+ bytes/);
  expect((await box.task()).usage.tokens).toBe(500);
});

test("an agent that ignores TERM has no grace in which to spend on, and replies without ids each count", async () => {
  const box = claudeProject();

  const oma = box.startSpawn(
    `trap '' TERM; while :; do ${spend(1e6, "")}; sleep 0.1; done`,
    "--max-cost=3",
    "--grace-seconds=600",
  );

  expect(await oma.exited).toBe(123);
  expect(box.processes()).toEqual([]);
});

test("once a run has not named its model, no other is started like it under a cap", async () => {
  const box = new Project({ default_cli: "codex", prices: { own: { input: 2, output: 8 } } });
  box.program("codex", `echo >>"$P/calls"; echo '{"type":"turn.completed","usage":{"input_tokens":1000000}}'`);

  const { stderr } = await box.parallel([{ task: "x" }, { task: "y" }], "--max-cost=5", "--concurrency=1");

  expect([box.lines("calls").length, stderr]).toEqual([1, expect.stringContaining("name the model")]);
  box.write("../home/.codex/config.toml", 'model = "own"');
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect((await box.status("s")).usage.costUsd).toBe(2);
});

test("a resumed conversation's records count once, even without times and in a folder of another day", async () => {
  const box = new Project({ default_cli: "codex" });
  const [day, thread] = ["$HOME/.codex/sessions/2020/01/01", "00000000-0000-4000-8000-000000000001"];
  const record = say({ type: "token_usage_record", payload: { usage: { input_tokens: 100 } } });
  const start = say({ type: "thread.started", thread_id: thread });
  const text = say({ type: "item.completed", item: { type: "agent_message", text: "half" } });
  box.program("codex", `${start}; ${text}; mkdir -p ${day}; ${record} >>${day}/rollout-${thread}.jsonl; exit 1`);

  await box.spawnAgent("x");
  await box.agent("resume", "s");

  expect(await box.task()).toMatchObject({ attempts: 2, usage: { tokens: 200 } });
});
