import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hang, Project } from "./project";

test("an agent that succeeds at once is completed, and only its answer goes to stdout", async () => {
  const box = new Project();

  const { code, stdout, stderr } = await box.spawnAgent("echo the answer; echo chatter >&2");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "the answer\n" });
  expect(stderr).toContain("session s, no deadline");
  expect(stderr).toMatch(/dev +completed +1 attempt/);
  expect((await box.agent("status", "s", "dev")).stdout).toBe("dev:completed\n");
});

test("the exit code is the agent's own, and the summary says why and where the log is", async () => {
  const box = new Project();

  const { code, stderr } = await box.spawnAgent("echo tried it; echo out of ideas >&2; exit 7");

  expect(code).toBe(7);
  expect(stderr).toContain("the agent exited with 7: out of ideas");
  expect(readFileSync(/log: (.*)/.exec(stderr)[1], "utf8")).toBe("tried it\n");
  expect(stderr).toContain("To go on: oma agent resume s");
});

test("--json prints the status and nothing else", async () => {
  const box = new Project();

  const { json } = await box.json("spawn", "dev", "echo hello", "--task-id", "greet", "--timeout", "1h", "--json");

  expect(json).toMatchObject({
    exitCode: 0,
    deadlineSource: "--timeout",
    stopReason: null,
    running: false,
    survivors: [],
    tasks: [{ id: "greet", agent: "dev", state: "completed", attempts: 1 }],
  });
  expect(readFileSync(json.tasks[0].answer, "utf8")).toBe("hello\n");
});

test("the agent is told its time, in its prompt and its environment", async () => {
  const box = new Project();

  await box.spawnAgent('cat >rest; echo "$OMA_EXECUTION_ID $OMA_EXECUTION_DEADLINE" >env', "--timeout", "1h");

  const { deadline } = await box.status("s");
  expect(box.read("env")).toBe(`s ${deadline}\n`);
  expect(box.read("rest")).toMatch(new RegExp(`Time left: .*${deadline}`));
});

test("a retry gets the failed check's output, and each attempt keeps its logs", async () => {
  const box = new Project();
  const verify = "grep -q 'widget is broken' feedback || { echo widget is broken; false; }";

  const { code } = await box.spawnAgent("cat >feedback", "--verify", verify, "--retries=3", "--backoff-seconds=0");

  expect(code).toBe(0);
  expect(await box.task()).toMatchObject({ state: "completed", attempts: 2 });
  expect(box.read(".agents/state/executions/s/logs/dev.1.verify.log")).toBe("widget is broken\n");
});

test("a check that keeps failing uses up the retries, and exits 1", async () => {
  const box = new Project();

  const { code } = await box.spawnAgent("echo >>tries", "--verify", "exit 9", "--retries=2", "--backoff-seconds=0.01");

  expect(code).toBe(1);
  expect(await box.task()).toMatchObject({ state: "failed", attempts: 3, reason: "the check `exit 9` exited with 9" });
  expect(box.events("backoff").map(({ ms }) => ms)).toEqual([10, 20]);
});

test("the deadline cuts a back-off short", async () => {
  const box = new Project();
  const oma = box.startSpawn("false", "--retries=5", "--backoff-seconds=600");
  await expect.poll(() => oma.output.stderr).toContain("trying again");

  await box.expire();

  expect((await oma.done).code).toBe(124);
  expect(await box.task()).toMatchObject({ state: "timeout", attempts: 1 });
});

test("what a successful agent leaves running is stopped and named", async () => {
  const box = new Project();

  const { code, stderr } = await box.spawnAgent("setsid sh -c 'touch up; sleep 601' & until [ -e up ]; do :; done");

  expect(code).toBe(0);
  expect(stderr).toMatch(/stopped what it left running.*sleep 601/);
  expect(box.processes()).toEqual([]);
});

test("Ctrl-C waits for the whole tree, and closes the session", async () => {
  const box = new Project();
  const oma = box.startSpawn(hang());
  await box.until("started");

  oma.kill("SIGINT");

  expect(await oma.exited).toBe(130);
  expect(box.processes()).toEqual([]);
  const next = await box.spawnAgent("touch late");
  expect(next.code).toBe(130);
  expect(next.stderr).toContain("oma agent resume s --as");
  expect(box.has("late")).toBe(false);
});

test("an agent's second task gets an id of its own, but another try at a failed one does not", async () => {
  const box = new Project();

  for (const prompt of ["test -e tried || ! touch tried", "test -e tried || ! touch tried", "false"])
    await box.spawnAgent(prompt);

  expect(await box.states()).toEqual({ dev: "completed", "dev-2": "failed" });
});

test("the vendor is --vendor, then the model's owner, then default_cli", async () => {
  const box = new Project({ agents: { dev: { model: "anthropic/opus" } } }).withClaude();
  const vendorOf = async (...words) => (await box.json("spawn", ...words, "--json")).json.tasks[0].vendor;

  expect(await vendorOf("dev", "true", "--vendor", "shell")).toBe("shell");
  expect(await vendorOf("other", "true")).toBe("shell");
  expect(await vendorOf("dev", "true")).toBe("claude");
  expect(box.lines("call-1.argv")).toContain("--model=opus");
});
