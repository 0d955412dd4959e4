import fc from "fast-check";
import { expect, test } from "vitest";
import { addMove, followMoves } from "../../lib/journal/store/moves";
import { SEEDED } from "../config/support";
import { Project, waitFor } from "../e2e/project";
import { repository } from "./support";

const FAILS_UNTIL_GO = 'test -e "$P/../go" && pwd >>"$P/../ran-in"';

test.each([
  ["a repository", repository],
  ["a plain folder", () => new Project()],
])("in a copy of %s, sessions are history, and new ones work", async (_name, create) => {
  const box = create();
  await box.spawnAgent(FAILS_UNTIL_GO);
  const live = box.start(["run", "--session-id", "live", "sh", "-c", `touch up; ${waitFor("done")}`]);
  await box.until("up");
  await box.sh("cp -R . ../copy; touch ../go");
  const inCopy = (...words) => box.oma(words, { cwd: "../copy" });

  expect(await inCopy("cleanup", "-y")).toMatchObject({ code: 0, stdout: "" });
  for (const words of [
    ["cancel", "live"],
    ["resume", "s"],
  ]) {
    expect(await inCopy("agent", ...words)).toMatchObject({ code: 125, stderr: expect.stringContaining("is history") });
  }
  expect(await inCopy("agent", "status", "s")).toMatchObject({ code: 0, stdout: expect.stringContaining("1 failed") });
  expect(await inCopy("run", "--session-id", "new", "true")).toMatchObject({ code: 0 });

  box.write("done", "");
  expect(await live.exited).toBe(0);
  expect(box.has("../ran-in")).toBe(false);
});

test("after two renames, a resume works in the project's new place and in its worktrees", async () => {
  const box = repository();
  await box.parallel([
    { id: "here", run: FAILS_UNTIL_GO },
    { id: "apart", run: 'test -e "$P/../go" && echo work >file', isolation: "worktree" },
  ]);
  await box.sh("touch ../go; cd ..; mv project first; (cd first; oma agent status); mv first second; mkdir project");

  expect(await box.oma(["agent", "resume", "s"], { cwd: "../second" })).toMatchObject({ code: 0 });

  expect(box.read("../ran-in")).toBe(`${box.path("../second")}\n`);
  expect(box.git("-C", "../second", "show", "oma/s/apart:file")).toBe("work");
});

test("a path follows its project through any renames, and only while the project was there", () => {
  const places = fc.array(fc.constantFrom("/a", "/ab", "/b/a", "/c"), { minLength: 1, maxLength: 6 });
  const property = fc.property(places, (visited) => {
    const steps = visited.slice(1).map((to, time) => ({ from: visited[time], to, until: time }));
    const moves = steps.reduce(addMove, []);
    for (const [at, place] of visited.entries()) {
      expect(followMoves({ at, workspace: `${place}/src` }, moves).workspace).toBe(`${visited.at(-1)}/src`);
      expect(followMoves({ at: visited.length, workspace: place }, moves).workspace).toBe(place);
    }
  });
  fc.assert(property, SEEDED);
});
