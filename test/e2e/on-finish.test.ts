import { expect, test } from "vitest";
import { hang, Project } from "./project";

const RECORD = 'sleep 0.2; cat >>"$P/finished"';
const announcing = (command = RECORD) => new Project({ session: { on_finish: command } });
const summaries = (box) => box.lines("finished").map((line) => JSON.parse(line));

test("it gets the summary that --json prints, once, with a nested job's tasks in it", async () => {
  const box = announcing();

  const { stdout } = await box.spawnAgent("oma agent spawn helper true child; exit 3", "--json");

  expect(summaries(box)).toEqual([JSON.parse(stdout)]);
  expect(summaries(box)).toMatchObject([{ exitCode: 3, nested: [{ sessionId: "child", within: "dev" }] }]);
});

test.each([
  ["the deadline", (box) => box.expire(), 124],
  ["a cancel", (box) => box.agent("cancel", "s"), 130],
  ["SIGTERM", (_box, oma) => oma.kill("SIGTERM"), 143],
])("it runs after %s", async (_name, stop, exitCode) => {
  const box = announcing();
  const oma = box.startSpawn(hang());
  await box.until("started");

  await stop(box, oma);

  expect(await oma.exited).toBe(exitCode);
  expect(summaries(box)).toMatchObject([{ exitCode }]);
});

test("it runs once for --no-wait, and for a job that oma run wraps, but not for oma run itself", async () => {
  const box = announcing();

  await box.spawnAgent("true", "--no-wait");
  await box.agent("wait", "s");
  await box.sh("oma run oma agent spawn dev true wrapped");

  expect(summaries(box).map(({ sessionId }) => sessionId)).toEqual(["s", "wrapped"]);
});

test.each([
  ["hangs", `trap '' TERM; ${hang()}`, "it ran for more than"],
  ["fails", "echo no route >&2; exit 7", "exit 7: no route"],
])("one that %s is reported, leaves nothing, and changes no exit code", async (_name, command, message) => {
  const box = announcing(command);

  expect(await box.spawnAgent("true")).toMatchObject({ code: 0, stderr: expect.stringContaining(message) });
  expect(box.processes()).toEqual([]);
});

test("a repository under review cannot supply it, but the user's ignored file can", async () => {
  const box = announcing().withClaude();
  box.write(".gitignore", "*.local.yaml\n");
  box.initGit();
  const review = () => box.spawnAgent("true", "--vendor=claude", "--permissions=read-only");

  expect((await review()).stderr).toContain("on_finish is not run");
  expect(summaries(box)).toEqual([]);

  box.write(".agents/oma-config.local.yaml", { session: { on_finish: RECORD } });
  await review();
  expect(summaries(box)).toHaveLength(1);
});
