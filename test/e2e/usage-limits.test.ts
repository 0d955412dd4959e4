import { expect, test } from "vitest";
import { callTool, hitLimit, say } from "./claude-lines";
import { Project, waitFor } from "./project";

const HOURS_AWAY = 7200;
const claudeProject = (config = {}) => new Project({ default_cli: "claude", ...config }).withClaude();
const onFirstCall = (lines) => `if [ "$n" = 1 ]; then ${lines}; fi`;
const agents = (count, task) => Array.from({ length: count }, () => ({ agent: "dev", task, retries: 2 }));

test("a limit that outlasts the deadline holds back every task, spends no attempt, and can be resumed", async () => {
  const box = claudeProject();

  const { code, stderr } = await box.parallel(
    agents(3, onFirstCall(hitLimit(HOURS_AWAY))),
    "--concurrency=1",
    "--timeout=10m",
  );

  expect(code).toBe(123);
  expect(stderr).toMatch(/resets at \d{4}-.*To go on: /s);
  expect(box.has("call-2.argv")).toBe(false);
  expect((await box.status("s")).tasks).toMatchObject(
    Array(3).fill({ state: "quota", stopReason: "usage-limit", attempts: 0 }),
  );

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.read("call-2.argv")).toContain("--resume=00000000-0000-4000-8000-000000000001");
});

test("a limit that resets in time is waited out, and the conversation goes on in the same attempt", async () => {
  const box = claudeProject();

  const { code } = await box.spawnAgent(
    onFirstCall(`${callTool({ command: "make" })}; ${hitLimit(3)}`),
    "--timeout=10m",
  );

  expect(code).toBe(0);
  expect(box.read("call-2.argv")).toContain("--resume=00000000-0000-4000-8000-000000000001");
  expect(box.events("start")[1].at).toBeGreaterThanOrEqual(box.events("limit")[0].resetsAt);
  expect(await box.task()).toMatchObject({ state: "completed", attempts: 1 });
});

test("tasks of other commands wait too, and a cancel ends the wait", async () => {
  const box = claudeProject();
  const first = box.startSpawn(hitLimit(HOURS_AWAY), "--timeout=5h");
  await expect.poll(() => first.output.stderr).toContain("waiting: ");
  const second = box.start(["agent", "spawn", "other", "true", "s"]);
  await expect.poll(() => box.states()).toEqual({ dev: "waiting", other: "waiting" });

  await box.agent("cancel", "s");

  expect([await first.exited, await second.exited]).toEqual([130, 130]);
  expect(box.has("call-2.argv")).toBe(false);
});

test("a fallback takes over within the attempt, and is told of the half-done work", async () => {
  const box = claudeProject({ vendors: { spare: { command: ["cat"] } } });

  const prompt = `${callTool({ command: "make half" })}; ${hitLimit(HOURS_AWAY)}`;
  const { code, stdout } = await box.spawnAgent(prompt, "--fallback-vendors=spare");

  expect(code).toBe(0);
  expect(stdout).toMatch(/Another agent \(claude\).*- Bash: make half/s);
  expect(await box.task()).toMatchObject({ vendor: "spare", attempts: 1 });
});

test("usage_percent stops an agent at that share of the window", async () => {
  const box = claudeProject({ session: { quota_cap: { usage_percent: 80 } } });
  const resetsAt = Math.round(Date.now() / 1000) + HOURS_AWAY;
  const window = say({
    type: "rate_limit_event",
    rate_limit_info: { status: "allowed_warning", utilization: 0.8, resetsAt },
  });

  const { code, stderr } = await box.spawnAgent(`${window}; sleep 600`, "--timeout=10m");

  expect(code).toBe(123);
  expect(stderr).toContain("claude has used 80% of its window");
});

test("a waiting task lends its slot to another vendor's task, and goes on only once it has the slot back", async () => {
  const box = claudeProject();
  box.initGit();
  const oma = box.startParallel(
    [
      { id: "limited", task: onFirstCall(hitLimit(1)), isolation: "worktree" },
      { id: "next", task: "true" },
      { id: "other", vendor: "shell", task: `touch started; ${waitFor("go")}` },
    ],
    "--concurrency=1",
  );
  await expect.poll(() => box.has("started")).toBe(true);
  await expect.poll(() => Date.now()).toBeGreaterThan(box.events("limit")[0].resetsAt + 200);

  box.write("go", "");

  expect(await oma.exited).toBe(0);
  expect(box.events("finish").map(({ task }) => task)).toEqual(["other", "limited", "next"]);
});

test("a waiting task without a worktree keeps its slot, so that no other works among its half-done files", async () => {
  const box = claudeProject();
  const tasks = [
    { id: "limited", task: onFirstCall(hitLimit(1)) },
    { id: "other", vendor: "shell", task: "true" },
  ];

  await box.parallel(tasks, "--concurrency=1");

  expect(box.events("start").map(({ task }) => task)).toEqual(["limited", "limited", "other"]);
});

test("a limit is known by the CLI's last error, even if no closing event follows", async () => {
  const box = claudeProject();
  const message = "You have hit your usage limit. Try again in 3 hours.";
  box.program("codex", `${say({ type: "error", message })}; exit 1`);
  box.program("gemini", `echo 'TerminalQuotaError: ${message}' >&2; exit 1`);
  const task = `${say({ type: "assistant", error: "rate_limit", message: { content: message } })}; exit 1`;

  await box.parallel(
    ["claude", "codex", "gemini"].map((vendor) => ({ vendor, task })),
    "--timeout=10m",
  );

  expect((await box.status("s")).tasks).toMatchObject(Array(3).fill({ stopReason: "usage-limit", attempts: 0 }));
});
