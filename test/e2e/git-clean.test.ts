import { expect, test } from "vitest";
import { hang, Project, waitFor } from "./project";

/** oma may be writing the session back while git deletes it, which git reports as a failure. */
const CLEAN = "git clean -fdxq || :";

/** Its config is untracked, so that `git clean -fdx` takes it along with the state folder. */
function repository(config = {}) {
  const box = new Project(config);
  box.git("init", "--quiet");
  return box;
}

test("the session is written back, with its deadline and its cap", async () => {
  const box = repository({ session: { execution: { timeout_seconds: 3600 }, quota_cap: { spawn_count: 1 } } });
  const oma = box.startSpawn(`${CLEAN}; ${hang()}`);
  await box.until("started", ".agents/state/executions/s/journal.jsonl");
  box.withClaude();

  expect(box.has(".agents/oma-config.yaml")).toBe(false);
  expect(await box.status("s")).toMatchObject({
    deadlineSource: "session.execution.timeout_seconds",
    tasks: [{ state: "running" }],
  });
  expect((await box.spawnAgent("true")).code).toBe(123);
  await box.expire();
  expect(await oma.exited).toBe(124);
  expect(box.processes()).toEqual([]);
});

test.each([
  ["joins the session", "s"],
  ["opens a child session", ""],
])("a nested command that %s right afterwards is still under the cap", async (_name, session) => {
  const box = repository({ session: { quota_cap: { spawn_count: 1 } } }).withClaude();

  const { stdout } = await box.spawnAgent(`${CLEAN}; oma agent spawn helper true ${session} --vendor=claude; echo $?`);

  expect(stdout).toBe("123\n");
});

test("the answer is not lost", async () => {
  const box = repository();

  const { code, stdout } = await box.spawnAgent(`echo before; ${CLEAN}; echo after`, "--verify=true");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "before\nafter\n" });
});

test("nor when the check cleans", async () => {
  const box = repository().withClaude();

  expect(await box.spawnAgent("true", "--vendor=claude", "--verify", CLEAN)).toMatchObject({
    code: 0,
    stdout: "done\n",
  });
});

test("a step whose files are deleted just before it starts still runs, and is charged once", async () => {
  const box = repository({ session: { quota_cap: { spawn_count: 1 } } }).withClaude();
  const oma = box.startParallel([
    { id: "first", run: `touch started; ${waitFor("locked")}` },
    { id: "second", vendor: "claude", task: "true", needs: ["first"] },
  ]);
  await box.until("started");
  // A step's files are made before its admission, which the lock holds up.
  const holder = box.spawn(["flock", box.journalPath("s"), "sh", "-c", "touch locked; cat"], { input: null });
  await box.until(".agents/state/executions/s/logs/second.1.agent.stderr.log");

  await box.sh("rm -r .agents/state");
  holder.stdin.end();

  expect(await oma.exited).toBe(0);
  expect(await box.status("s")).toMatchObject({ spawns: 1, usage: { tokens: 100 }, tasks: [{}, { attempts: 1 }] });
});

test("a check that cleans first still hands its output to the retry", async () => {
  const box = repository();
  const verify = `${CLEAN}; echo widget is $((6 * 7)); false`;

  await box.spawnAgent("cat >../feedback", "--verify", verify, "--retries=1", "--backoff-seconds=0");

  expect(box.read("../feedback")).toContain("widget is 42");
});

test("output to a deleted log still shows that the agent is not idle", async () => {
  const box = repository();
  const chatter = "for i in $(seq 35); do echo working; sleep 0.1; done";

  expect((await box.spawnAgent(`${CLEAN}; ${chatter}`, "--idle-timeout-seconds=3")).code).toBe(0);
});

test("--no-wait keeps its deadline, although the state is deleted as the work is handed over", async () => {
  const box = repository();
  const deadline = "2100-01-01T00:00:00.000Z";
  // The first oma is frozen, so that it cannot write the session back in time.
  const sabotage = `if (process.argv.includes("worker")) {
    process.kill(process.ppid, "SIGSTOP");
    require("node:fs").rmSync(".agents/state", { recursive: true });
  }`;
  box.env.NODE_OPTIONS = `--require=${box.write("../sabotage.cjs", sabotage)}`;

  box.startSpawn('echo "$OMA_EXECUTION_DEADLINE" >seen; touch done', "--no-wait", "--deadline", deadline);

  await box.until("done");
  expect(box.read("seen")).toBe(`${deadline}\n`);
});
