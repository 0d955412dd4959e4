import { expect, test } from "vitest";
import { callTool, endTurn, inBackground } from "./claude-lines";
import { Project, waitFor } from "./project";

const claudeProject = (options) => new Project({ default_cli: "claude" }).withClaude(options);
/** Longer than oma waits for a CLI that has nothing left to do. */
const A_WHILE = "sleep 3";

test("exit 0 without the vendor's word is a failure, whatever the checks would say", async () => {
  const box = claudeProject();

  const { code, stderr } = await box.spawnAgent("exit 0", "--verify=true");

  expect(code).toBe(1);
  expect(stderr).toContain("without saying that its turn had ended");
});

test("a result is not the end while work is outstanding, nor is one for a stale task, and neither is idleness", async () => {
  const box = claudeProject({ result: { result: "the real answer" } });
  const stale = endTurn("", { num_turns: 0, origin: { kind: "task-notification" } });

  const { code } = await box.parallel([
    {
      id: "tests",
      task: `${inBackground("tests")}; ${endTurn("waiting")}; ${A_WHILE}; ${inBackground()}`,
      idle_timeout_seconds: 2,
    },
    { id: "waking", task: `${inBackground("tests")}; ${endTurn("waiting")}; ${inBackground()}; ${A_WHILE}` },
    { id: "stale", task: `${stale}; ${A_WHILE}` },
    { id: "tool", task: `${callTool({ command: "make" })}; ${A_WHILE}`, idle_timeout_seconds: 2 },
  ]);

  expect(code).toBe(0);
  const { tasks } = await box.status("s");
  expect(tasks.map(({ answer }) => box.read(answer.slice(box.dir.length)))).toEqual(tasks.map(() => "the real answer"));
});

test("background work that was given up on is named, and only a server leaves the task complete", async () => {
  const box = claudeProject();

  await box.parallel([
    { id: "server", task: inBackground("Start the dev server"), verify: "true" },
    { id: "tests", task: inBackground("Run the tests"), verify: "true" },
  ]);

  expect((await box.status("s")).tasks).toMatchObject([
    { state: "completed", reason: expect.stringContaining("Start the dev server") },
    { state: "partial", reason: expect.stringContaining("Run the tests") },
  ]);
});

/** Runs an agent to its end while its oma is frozen, and then kills that oma. */
async function finishedUnseen() {
  const box = claudeProject({ result: { result: "finished unseen" } });
  const oma = box.startSpawn(`touch started; ${waitFor("go")}`, "--verify=touch checked");
  await box.until("started");
  oma.kill("SIGSTOP");
  box.write("go", "");
  await expect.poll(() => box.commands().filter((command) => /bin\/claude|keeper/.test(command))).toEqual([]);
  oma.kill("SIGKILL");
  await oma.exited;
  return box;
}

test.each([
  ["s", []],
  ["next", ["--as=next", "--timeout=10m"]],
])("an agent that finished unseen is not paid for again by a resume in session %s", async (session, flags) => {
  const box = await finishedUnseen();

  expect((await box.agent("resume", "s", ...flags)).code).toBe(0);

  expect([box.has("call-2.argv"), box.has("checked")]).toEqual([false, true]);
  const { answer, usage } = await box.task("dev", session);
  expect([box.read(answer.slice(box.dir.length)), usage.tokens]).toEqual(["finished unseen", 100]);
});

test("an agent that finished unseen runs again for a new message", async () => {
  const box = await finishedUnseen();

  await box.agent("resume", "s", "dev", "-m", "true THE_MESSAGE");

  expect(box.read("call-2.prompt")).toContain("THE_MESSAGE");
});
