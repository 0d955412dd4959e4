import { expect, test } from "vitest";
import { hang, Project } from "./project";

function changedRepository(claude = {}) {
  const box = new Project({ default_cli: "claude" }).withClaude({ script: ":", ...claude });
  box.write(".gitignore", "call-*\n");
  box.write("app.js", "first\n");
  box.initGit();
  box.write("app.js", "committed line\n");
  box.git("commit", "--quiet", "--all", "--message=second");
  box.write("app.js", "committed line\nuncommitted line\n");
  box.write("new.js", "");
  return box;
}

test("a review is read-only, gets the request and the uncommitted changes, and prints the findings", async () => {
  const box = changedRepository({ result: { result: "one race" } });

  const { code, stdout } = await box.agent("review", "-p", "Look for races");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "one race\n" });
  expect(box.read("call-1.prompt")).toMatch(/^Look for races\n.*new\.js.*\+uncommitted line/s);
  expect(box.read("call-1.argv")).toContain("--tools=Read,Grep,Glob");
});

test.each([["--no-uncommitted"], ["--base=HEAD~1"]])("%s reviews what is committed", async (flag) => {
  const box = changedRepository();

  await box.agent("review", flag);

  expect(box.read("call-1.prompt")).toContain("+committed line");
  expect(box.read("call-1.prompt")).not.toContain("uncommitted");
});

test("Codex gets the -p text too", async () => {
  const box = changedRepository();
  box.program("codex", 'echo "$@" >call-argv; cat >call-prompt');

  await box.agent("review", "--vendor=codex", "-p", "Look for races");

  expect(box.read("call-prompt")).toMatch(/^Look for races\n/);
  expect(box.read("call-argv")).toContain("--sandbox=read-only");
});

test("oma says when there is nothing to review", async () => {
  const box = changedRepository();
  box.git("stash", "--quiet", "--include-untracked");

  const { code, stderr } = await box.agent("review");

  expect({ code, stderr }).toEqual({
    code: 0,
    stderr: expect.stringMatching(/no uncommitted changes.*--no-uncommitted/),
  });
});

test("Ctrl-C exits 130, and a closed session admits no review", async () => {
  const box = changedRepository({ script: hang() });
  const oma = box.start(["agent", "review", "--session-id=s"]);
  await box.until("started");

  oma.kill("SIGINT");

  expect(await oma.exited).toBe(130);
  expect(box.processes()).toEqual([]);
  expect((await box.agent("review", "--session-id=s")).code).toBe(130);
  expect(box.has("call-2.prompt")).toBe(false);
});
