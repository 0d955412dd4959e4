import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { killWithKeeper } from "../support/sessions";
import { hang, hangOnce, Project, waitFor } from "./project";

const statuses = ({ tasks }) => Object.fromEntries(tasks.map(({ taskId, status }) => [taskId, status]));

/** Fails if anything of an earlier attempt is still there. */
const ALONE = `flock -n lock sh -c '${hangOnce()}'`;

/** Leaves the agent running with nobody to look after it. The keeper is frozen first, or it would end the tree. */
async function killOmaAndKeeper(box, oma) {
  await expect.poll(() => box.events("leader")).toHaveLength(1);
  const [{ keeper }] = box.events("start");
  killWithKeeper(oma, keeper.pid);
  await oma.exited;
}

test("after a failure it keeps what is finished, and runs the rest in order", async () => {
  const box = new Project();
  await box.parallel([
    { id: "done", agent: "dev", task: "echo >>runs" },
    { id: "broken", run: "test -e fixed" },
    { id: "after", run: "true", needs: ["broken", "done"] },
  ]);
  box.write("fixed", "");
  const journal = box.journal("s");

  const dry = await box.json("resume", "s", "--dry-run");
  expect(statuses(dry.json)).toEqual({ done: "reused", broken: "ready", after: "ready" });
  expect(box.journal("s")).toEqual(journal);

  const { code, json } = await box.json("resume", "s");
  expect(code).toBe(0);
  expect(json).toMatchObject({ sessionId: "s", ok: true, tasks: [{ taskId: "done", agentId: "dev" }, {}, {}] });
  expect(statuses(json)).toEqual({ done: "reused", broken: "completed", after: "completed" });
  expect(box.lines("runs")).toHaveLength(1);
});

test("the resumed agent is told which check failed", async () => {
  const box = new Project();
  await box.spawnAgent("cat >feedback", "--verify", "echo widget is $((6 * 7)); false");

  await box.agent("resume", "s");

  expect(box.read("feedback")).toContain("widget is 42");
});

test.each([
  ["SIGTERM", 143, "interrupted"],
  ["SIGKILL", 137, "crashed"],
])("after %s to oma the agent stops, and a resume runs it again", async (signal, code, state) => {
  const box = new Project();
  const oma = box.startSpawn(ALONE);
  await box.until("started");

  oma.kill(signal);

  expect(await oma.exited).toBe(code);
  await expect.poll(() => box.processes()).toEqual([]);
  expect(await box.states()).toEqual({ dev: state });
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(await box.task()).toMatchObject({ state: "completed", attempts: 2 });
});

test("after kill -9 of oma and the keeper, the old agent is stopped before the new one starts", async () => {
  const box = new Project();
  const oma = box.startSpawn(ALONE);
  await box.until("started");
  await killOmaAndKeeper(box, oma);
  expect((await box.status("s")).survivors).not.toEqual([]);

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.processes()).toEqual([]);
});

test("after a reboot the old PIDs are somebody else's, and neither cleanup nor resume touches them", async () => {
  const box = new Project();
  const oma = box.startSpawn(hangOnce());
  await box.until("started");
  await killOmaAndKeeper(box, oma);
  const [[{ host }], [{ process: leader }]] = [box.events("join"), box.events("leader")];
  const journal = readFileSync(box.journalPath("s"), "utf8");
  writeFileSync(box.journalPath("s"), journal.replaceAll(host.boot, "00000000-0000-4000-8000-000000000000"));

  expect((await box.oma(["cleanup", "-y"])).code).toBe(0);
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.has(".agents/state/executions/s/logs/dev.1.agent.log")).toBe(true);
  expect(box.processes().map(({ pid }) => pid)).toContain(leader.pid);
});

test("of racing resumes only one runs the task", async () => {
  const box = new Project();
  await box.spawnAgent(`test -e fixed && echo >>runs && ${waitFor("go")}`);
  box.write("fixed", "");

  const results = [];
  const resumes = [1, 2, 3].map(async () => results.push(await box.json("resume", "s")));
  await expect.poll(() => results.length).toBe(2);
  box.write("go", "");
  await Promise.all(resumes);

  expect(results.map(({ code, json }) => `${code} ${statuses(json).dev}`)).toEqual([
    "1 running",
    "1 running",
    "0 completed",
  ]);
  expect(box.lines("runs")).toHaveLength(1);
});

test("it continues the conversation with the same permissions and deadline, and counts usage once", async () => {
  const box = new Project({ default_cli: "claude" }).withClaude({ tokens: 100 });
  const reply = `echo '{"type":"assistant","message":{"id":"m1","usage":{"input_tokens":30}}}'`;
  const oma = box.startSpawn(`[ -e started ] || ${reply}; ${hangOnce()}`, "--read-only", "--timeout=1h");
  await box.until("started");
  oma.kill("SIGKILL");
  const { deadline } = await box.status("s");

  const { code, stderr } = await box.agent("resume", "s", "--timeout=9h");

  expect(code).toBe(0);
  expect(stderr).toContain("has no effect");
  expect(box.lines("call-2.argv").sort()).toEqual(
    [...box.lines("call-1.argv"), "--resume=00000000-0000-4000-8000-000000000001"].sort(),
  );
  expect(await box.status("s")).toMatchObject({ deadline, usage: { tokens: 130 } });
});

test("Codex's totals, which run from the start of its thread, are not counted twice", async () => {
  const box = new Project({ default_cli: "codex" });
  const thread = "00000000-0000-7000-8000-000000000001";
  box.program(
    "codex",
    `echo "$@" >>calls
echo '{"type":"thread.started","thread_id":"${thread}"}'
printf '{"type":"turn.completed","usage":{"input_tokens":%d00}}\\n' $(wc -l <calls)`,
  );
  await box.spawnAgent("work", "--verify", "grep resume calls");

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.lines("calls")[1]).toMatch(new RegExp(`--sandbox=workspace-write .*resume ${thread}`));
  expect((await box.status("s")).usage.tokens).toBe(200);
});

test("a conversation that the vendor has lost is started afresh", async () => {
  const box = new Project({ default_cli: "claude" }).withClaude();
  await box.spawnAgent('test "$n" = 3 || exit 1');

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect([2, 3].map((n) => box.read(`call-${n}.argv`).includes("--resume"))).toEqual([true, false]);
});

test("a task gets three attempts in all, unless --max-attempts says otherwise", async () => {
  const box = new Project();
  await box.spawnAgent("echo >>runs; false", "--retries=1", "--backoff-seconds=0");

  expect((await box.agent("resume", "s")).code).toBe(1);
  expect(box.lines("runs")).toHaveLength(3);
  const { code, json } = await box.json("resume", "s");
  expect({ code, ...json }).toMatchObject({ code: 1, ok: false, tasks: [{ status: "blocked" }] });
  await box.agent("resume", "s", "--max-attempts=4");
  expect(box.lines("runs")).toHaveLength(4);
});

test("a closed session refuses, and shows the line that carries its work over to a new budget", async () => {
  const box = new Project({ default_cli: "claude" }).withClaude();
  const tasks = [
    { id: "done", run: "echo >>runs" },
    { id: "slow", task: hangOnce(), needs: ["done"] },
  ];
  const oma = box.startParallel(tasks, "--timeout=1h");
  await box.until("started");
  oma.kill("SIGINT");
  await oma.done;

  const refusal = await box.agent("resume", "s", "--timeout=1h");
  expect(refusal).toMatchObject({ code: 130, stdout: "" });
  expect((await box.agent("resume", "s", "--dry-run")).code).toBe(130);

  const { code, stdout } = await box.sh(/oma agent resume s --as .*/.exec(refusal.stderr)[0]);
  expect(code).toBe(0);
  expect(statuses(JSON.parse(stdout))).toEqual({ done: "reused", slow: "completed" });
  expect(box.lines("runs")).toHaveLength(1);
  expect(box.read("call-2.argv")).toContain("--resume");
  expect((await box.agent("resume", "s", "--as=third")).stderr).toContain("has been continued as s-r2");
});

test("--as leaves a running session alone", async () => {
  const box = new Project();
  box.startSpawn(hang());
  await box.until("started");

  const { code, stderr } = await box.agent("resume", "s", "--as=next");

  expect({ code, stderr }).toEqual({ code: 125, stderr: expect.stringContaining("still running") });
  expect(await box.states()).toEqual({ dev: "running" });
});

test("--as changes nothing if the tasks cannot run here", async () => {
  const box = new Project();
  box.write("gone/.keep", "");
  await box.spawnAgent('rm -r "$P/gone"; false', "-w", "gone");

  const { code, stderr } = await box.agent("resume", "s", "--as=next");

  expect({ code, stderr }).toEqual({ code: 125, stderr: expect.stringMatching(/no such folder.*gone/) });
  expect((await box.status("s")).stopReason).toBe(null);
  expect(box.has(".agents/state/executions/next")).toBe(false);
});

test("a plan's tasks are resumed by their retry_policy, and those that never started are run", async () => {
  const box = new Project();
  box.plan(
    { id: "safe", retry_policy: "safe" },
    { id: "manual" },
    { id: "next", agent: "dev", task: "true", dependencies: ["safe"] },
  );
  await box.parallel(["safe", "manual"].map((id) => ({ id, task: "test -e fixed" })));
  box.write("fixed", "");

  const { code, json } = await box.json("resume", "s");

  expect(code).toBe(1);
  expect(statuses(json)).toEqual({ safe: "completed", manual: "blocked", next: "completed" });
});

test("it runs the plan's checks as they now stand, and --as takes the plan along", async () => {
  const box = new Project();
  const planned = { id: "dev", agent: "dev", retry_policy: "safe" };
  box.plan(planned);
  await box.spawnAgent("test -e mended");
  box.write("mended", "");
  box.plan({ ...planned, required_checks: [{ id: "unit", command: ["false"] }] });

  expect((await box.json("resume", "s", "--as", "next")).json.tasks).toMatchObject([{ status: "failed" }]);
  const again = await box.agent("spawn", "dev", "true", "next", "--task-id", "dev");
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("the check `false`") });
});

test("it runs the setup of each task file whose tasks are unfinished", async () => {
  const box = new Project();
  for (const id of ["a", "b"]) {
    await box.parallel({ setup: `echo >>setups-${id}`, tasks: [{ id, run: `test $(wc -l <setups-${id}) = 2` }] });
  }

  expect((await box.agent("resume", "s")).code).toBe(0);
});
