import { expect, test } from "vitest";
import { Repository, readIn } from "./repository";

test("the commit holds work that git's own `add` would miss", async () => {
  const box = new Repository({ "folder/file": "" });
  const run = [
    "git branch -m elsewhere; git update-index --assume-unchanged a.txt; echo two >a.txt",
    "mkdir app; cd app; git init -q; touch main; git add -A; git commit -qm scaffold; cd ..; git add app 2>/dev/null",
    "rm -r folder; ln -s app folder",
    'touch "$(git rev-parse --git-path index.lock)"',
  ].join("\n");

  expect((await box.run({ run })).state).toBe("completed");

  expect(box.changedOn()).toEqual(["a.txt", "app/main", "folder", "folder/file"]);
  expect(await box.mergeAndPrune()).toMatch(/app is a repository with commits that exist nowhere else/);
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is committed as it is", async () => {
  const box = new Repository();

  await box.run({ run: `touch "$(printf 'caf\\351')"` });

  expect(box.git("diff", "--name-only", "main", "oma/s/t")).toBe('"caf\\351"');
});

test("work that amends the commit it started from can still be fast-forwarded to", async () => {
  const box = new Repository();

  await box.run({ run: "echo two >a.txt; git commit -qa --amend --no-edit" });

  box.git("merge", "--ff-only", "oma/s/t");
  expect(box.read("a.txt")).toBe("two\n");
});

test.each([
  ["a stash", "git checkout -q --detach; touch lost; git stash -qu", /stash@\{0\}/, "git stash pop"],
  [
    "no branch",
    "git checkout -q --detach; touch lost; git add lost; git commit -qm x; git checkout -q -",
    /branch oma\/s\/t-detached/,
    "git merge $(git branch --list '*-detached-*')",
  ],
])("work that is left on %s makes the task partial, until it is brought back", async (_, run, reason, remedy) => {
  const box = new Repository();

  const task = await box.run({ run });

  expect([task.state, task.reason]).toEqual(["partial", expect.stringMatching(reason)]);
  expect((await box.agent("resume", "s")).code).toBe(1);
  await box.sh(`cd ${task.worktree.path}; ${remedy}`);
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.changedOn()).toEqual(["lost"]);
});

test("a submodule comes from the user's objects, and work in it is neither completed nor pruned", async () => {
  const box = new Repository();
  await box.addSubmodule();
  await box.sh("mv ../lib ../unreachable");
  const tasks = [
    { id: "reads", run: "cp lib/code copy", verify: "touch lib/built" },
    { id: "writes", run: "cd lib; echo new >code; git commit -qam new" },
  ];

  await box.parallel(tasks, "--isolation=worktree");

  const { state, reason, worktree } = await box.task("writes");
  expect([state, reason]).toEqual(["partial", expect.stringContaining("submodule lib")]);
  expect([box.changedOn("oma/s/reads"), box.read("lib/code")]).toEqual([["copy"], "old\n"]);
  box.git("merge", "oma/s/reads");
  box.git("branch", "kept", "oma/s/writes");
  const [{ action, cleared }] = (await box.json("prune", "s", "--json")).json.sessions;
  expect([action, cleared, readIn(worktree, "lib/code")]).toEqual(["keep", [expect.stringMatching(/reads$/)], "new\n"]);
});

test("started from a hook, the agent's git does not reach the user's checkout", async () => {
  const box = new Repository();
  const spawn = "oma agent spawn t 'touch w; git add -A; git commit -qnm agent' s --isolation=worktree";
  box.write(".git/hooks/pre-commit", `#!/bin/sh\n${spawn}\n`, 0o755);

  await box.sh("git worktree add -q ../mine; cd ../mine; echo two >a.txt; git commit -qam two");

  expect([box.changedOn("mine"), box.changedOn()]).toEqual([["a.txt"], ["w"]]);
});

test("a git question that fails is not taken for a no", async () => {
  const box = new Repository();
  box.program(
    "git",
    `case "$*" in *merge-base*) echo fatal: broken >&2; exit 128 ;; esac; PATH=\${PATH#*:} exec git "$@"`,
  );

  await box.parallel(
    [
      { id: "a", run: "touch a" },
      { id: "b", run: "true", needs: ["a"] },
    ],
    "--isolation=worktree",
  );

  expect(await box.task("b")).toMatchObject({
    state: "failed",
    attempts: 0,
    reason: expect.stringContaining("broken"),
  });
});

test("a git question that is frozen does not outlast a stop", async () => {
  const box = new Repository();
  box.program(
    "git",
    `case "$*" in *ls-files*--stage*) : >"$P/frozen"; kill -STOP $$ ;; esac; PATH=\${PATH#*:} exec git "$@"`,
  );
  const oma = box.startTask({ run: "touch a" });
  await box.until("frozen");

  await box.expire();

  expect(await oma.exited).toBe(124);
  expect(box.processes()).toEqual([]);
});
