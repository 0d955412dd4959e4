import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { hang, Project } from "./project";

const check = (id, ...command) => ({ id, criteria: ["works"], command, cwd: "." });

async function begin(box, ...flags) {
  const { json: run } = await box.json("begin", "dev", "api", "s", ...flags);
  const finish = (claim = {}) => {
    const empty = { status: "completed", changedFiles: [], unresolved: [], artifacts: [] };
    writeFileSync(run.claimPath, JSON.stringify({ ...empty, ...claim }));
    return box.agent("finish", run.runId, run.claimPath);
  };
  return { ...run, finish };
}

test("begin, verify --required and finish complete a plan's task", async () => {
  const box = new Project();
  box.plan({ id: "api", required_checks: [check("exists", "test", "-e", "api.js"), check("says", "echo", "$HOME")] });

  const run = await begin(box, "--timeout=1h");
  const { deadline } = await box.status("s");
  const named = { sessionId: "s", taskId: "api", agentId: "dev" };
  expect(run).toMatchObject({ ...named, workspace: box.dir, status: "running", deadline });
  expect(await box.states()).toEqual({ api: "running" });
  expect(box.processes()).toEqual([]);

  const early = await box.json("verify", run.runId, "--required");
  expect(early).toMatchObject({ code: 1, json: [{ exitCode: 1 }, { exitCode: 0 }] });
  expect(early.stderr).toContain("$HOME");

  box.write("api.js", "");
  const { code, json } = await box.json("verify", run.runId, "--required");
  const times = { startedAt: expect.any(String), finishedAt: expect.any(String) };
  expect(code).toBe(0);
  expect(json[0]).toEqual({
    checkId: "exists",
    command: ["test", "-e", "api.js"],
    cwd: box.dir,
    exitCode: 0,
    ...times,
  });

  const finished = await run.finish();
  expect(finished.code).toBe(0);
  expect(JSON.parse(finished.stdout)).toMatchObject({ ...named, status: "completed" });
  expect(await run.finish()).toMatchObject({ code: 125, stderr: expect.stringContaining("already finished") });
});

test.each([
  ["a repository", (box) => box.initGit()],
  ["a plain folder", () => {}],
])("a check older than the last change to %s does not count", async (_, prepare) => {
  const box = new Project();
  box.write("src/api.js", "one");
  prepare(box);
  const run = await begin(box);
  expect(await box.json("verify", run.runId, "--", "true")).toMatchObject({ code: 0, json: { command: ["true"] } });
  box.write("src/api.js", "three");

  expect(await run.finish()).toMatchObject({ code: 1, stdout: expect.stringContaining("older than the last change") });
  expect(await box.states()).toEqual({ api: "failed" });
});

test("a claim kept in the workspace is no change to it, whenever it is written", async () => {
  const box = new Project();
  const { runId } = await begin(box);
  box.write("claim.json", { status: "completed" });
  await box.agent("verify", runId, "--", "true");

  expect((await box.agent("finish", runId, "claim.json")).code).toBe(0);
});

test("a bad claim leaves the run open", async () => {
  const box = new Project();
  const run = await begin(box);

  expect(await run.finish({ status: "done" })).toMatchObject({ code: 125, stderr: expect.stringContaining("status") });
  expect((await run.finish({ verificationSkipped: "only prose changed" })).code).toBe(0);
});

test("an open run is not begun or resumed a second time, until it is cancelled", async () => {
  const box = new Project();
  const run = await begin(box);

  expect((await box.agent("begin", "dev", "api", "s")).code).toBe(125);
  expect((await box.json("resume", "s")).json.tasks).toMatchObject([{ status: "running" }]);
  await box.agent("cancel", "s", "api");
  expect((await run.finish()).code).toBe(130);
  expect((await box.agent("begin", "dev", "api", "s")).code).toBe(0);
});

test("a run that is never finished expires with the deadline, and so does its check", async () => {
  const box = new Project();
  const run = await begin(box, "--timeout=1h");
  const verifying = box.agent("verify", run.runId, "--", "sh", "-c", hang());
  const waiting = box.agent("wait", "s");
  await box.until("started");

  await box.expire();

  expect([(await verifying).code, (await waiting).code]).toEqual([124, 124]);
  expect(box.processes()).toEqual([]);
  expect(await box.states()).toEqual({ api: "timeout" });
  expect((await run.finish({ verificationSkipped: "no time" })).code).toBe(124);
});

test("a plan's required checks also run after spawn and parallel", async () => {
  const box = new Project();
  box.plan(
    { id: "api", agent: "dev", required_checks: [check("exists", "test", "-e", "api.js")] },
    { id: "docs", required_checks: [check("exists", "test", "-e", "docs.md")] },
  );

  expect((await box.spawnAgent("true")).code).toBe(1);
  expect((await box.parallel([{ id: "docs", task: "true", verify: "true" }])).code).toBe(1);
  expect((await box.spawnAgent("touch api.js")).code).toBe(0);
  expect(await box.states()).toEqual({ api: "completed", docs: "failed" });
});

test("oma says when a task's id is not in the plan, whose checks it then escapes", async () => {
  const box = new Project();
  box.plan({ id: "backend", required_checks: [check("never", "false")] });
  const notice = /no task "bakend", so it gets no required checks; did you mean "backend"/;

  expect((await box.spawnAgent("true", "--task-id=bakend")).stderr).toMatch(notice);
  expect((await box.agent("begin", "dev", "bakend", "s")).stderr).toMatch(notice);
});

test("a claim is written outside git's folder and unseen by git, and is kept through a git clean", async () => {
  const box = new Project();
  box.initGit();
  const run = await begin(box);

  expect(realpathSync(dirname(run.claimPath))).not.toContain(".git");
  expect((await run.finish({ verificationSkipped: "only prose" })).code).toBe(0);

  expect(box.git("status", "--porcelain")).toBe("");
  box.git("clean", "-fdx");
  expect(readFileSync((await box.task("api")).answer, "utf8")).toContain("only prose");
});
