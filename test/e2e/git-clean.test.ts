import { expect, test } from "vitest";
import { hang, Project } from "./project";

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

test("the answer is not lost", async () => {
  const box = repository();

  const { code, stdout } = await box.spawnAgent(`echo before; ${CLEAN}; echo after`, "--verify=true");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "before\nafter\n" });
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
