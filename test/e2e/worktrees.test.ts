import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hang, hangOnce, Project, waitFor } from "./project";

const ISOLATED = "--isolation=worktree";

function repository(config = {}) {
  const box = new Project(config);
  box.write("docs/index.md", "first\n");
  box.initGit();
  return box;
}

const filesOn = (box, branch) => box.git("diff", "--name-only", "main", branch).split("\n");

test("work is committed to the task's branch, and the summary offers no command that could destroy any", async () => {
  const box = repository();

  const { code, stderr } = await box.spawnAgent("echo new >page.md", ISOLATED, "-w", "docs");

  expect(code).toBe(0);
  expect(stderr).toContain("branch oma/s/dev: 1 file changed, 1 insertion(+)");
  expect(stderr).not.toContain("uncommitted");
  expect(box.git("status", "--porcelain", "--branch")).toBe("## main");
  expect(box.has("docs/page.md")).toBe(false);
  expect((await box.task()).worktree.path).toContain(box.env.XDG_STATE_HOME);

  expect(stderr).toContain("oma agent land s");
  expect(stderr).not.toMatch(/--force|branch -D|git merge/);
  box.git("merge", "oma/s/dev");
  expect(box.read("docs/page.md")).toBe("new\n");
});

test("uncommitted changes are left out, and oma says so", async () => {
  const box = repository();
  box.write("docs/index.md", "draft\n");

  const { stdout, stderr } = await box.spawnAgent("cd docs; cat index.md", ISOLATED);

  expect(stdout).toBe("first\n");
  expect(stderr).toMatch(/uncommitted changes.*left out/);
});

test("a task starts from its needs' branches merged, and a conflict blocks it until the user has resolved it", async () => {
  const box = repository();
  const tasks = [
    { id: "a", run: "echo a >a; echo a >shared" },
    { id: "b", run: "echo b >b" },
    { id: "c", run: "echo c >shared" },
    { id: "both", run: "cat a b >both", needs: ["a", "b"] },
    { id: "clash", run: "true", needs: ["a", "c"] },
  ];

  const { code } = await box.parallel(tasks, ISOLATED);

  expect(code).toBe(1);
  expect(box.git("show", "oma/s/both:both")).toBe("a\nb");
  const { state, reason, worktree } = await box.task("clash");
  expect({ state, reason }).toEqual({ state: "blocked", reason: expect.stringContaining("conflicts in shared") });

  expect(() => box.git("-C", worktree.path, "merge", "oma/s/c")).toThrow();
  writeFileSync(join(worktree.path, "shared"), "resolved");
  expect((await box.agent("resume", "s")).stderr).toContain("a merge is under way");
  box.git("-C", worktree.path, "commit", "--all", "--no-edit");
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.git("show", "oma/s/clash:shared")).toBe("resolved");
});

test("a stop deletes nothing, and --as goes on in the same worktree", async () => {
  const box = repository();
  const oma = box.startSpawn(`echo step >>work; ${hangOnce()}`, ISOLATED);
  await box.until("started");

  await box.expire();

  const { code, stderr } = await oma.done;
  expect(code).toBe(124);
  expect(readFileSync(join(/unfinished work is in (.*)/.exec(stderr)[1], "work"), "utf8")).toBe("step\n");
  expect((await box.agent("resume", "s", "--as=next")).code).toBe(0);
  expect(box.git("show", "oma/s/dev:work")).toBe("step\nstep");
});

test("a need that the user has merged and discarded does not block a resume", async () => {
  const box = repository();
  const tasks = [
    { id: "a", run: "touch a" },
    { id: "b", run: 'test -e a && test -e "$P/fixed"', needs: ["a"] },
  ];
  await box.parallel(tasks, ISOLATED);
  box.git("merge", "oma/s/a");
  box.git("worktree", "remove", (await box.task("a")).worktree.path);
  box.git("branch", "-d", "oma/s/a");
  box.write("fixed", "");

  expect((await box.agent("resume", "s")).code).toBe(0);
});

test("oma says when a task cannot see the branch of one that it needs", async () => {
  const tasks = [
    { id: "a", run: "true", isolation: "worktree" },
    { id: "b", run: "true", needs: ["a"] },
  ];

  expect((await repository().parallel(tasks, "--dry-run")).stderr).toContain("task b will not see the work of a");
});

test("a checkout that was killed halfway is made again, or its missing files would count as deleted", async () => {
  const box = new Project();
  box.write(".gitattributes", "big filter=slow\n");
  box.write("big", "content");
  box.initGit();
  box.git("config", "filter.slow.smudge", `${hangOnce()}; cat`);
  const oma = box.startSpawn("touch work", ISOLATED);
  await box.until("started");
  await expect.poll(() => box.events("leader")).toHaveLength(2);
  process.kill(-box.events("leader")[1].process.pid, "SIGKILL");
  await oma.done;

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(filesOn(box, "oma/s/dev")).toEqual(["work"]);
});

test("work in a repository that the agent has put in the worktree's place is not called completed", async () => {
  const { code, stderr } = await repository().spawnAgent("rm .git; git init --quiet; touch work", ISOLATED);

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("no longer a worktree") });
});

test("an agent that switches branch never has oma commit to the user's", async () => {
  const box = repository();
  box.git("branch", "mine");

  await box.spawnAgent("git switch --quiet mine; touch work", ISOLATED);

  expect(box.git("rev-parse", "mine")).toBe(box.git("rev-parse", "main"));
  expect(filesOn(box, "oma/s/dev")).toEqual(["work"]);
});

test("a branch of the same name is not taken over", async () => {
  const box = repository();
  box.git("branch", "oma/s/dev");

  const { code, stderr } = await box.spawnAgent("touch work", ISOLATED);

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("oma/s/dev exists already") });
});

test("many commands add worktrees at once, one at a time", async () => {
  const box = repository();
  const guard = `mkdir "$P/../adding" || exit 1; trap 'rmdir "$P/../adding"' EXIT`;
  box.program("git", `case "$*" in *"worktree add"*) ${guard};; esac; PATH=\${PATH#*:} git "$@"`);
  const inline = ["a", "b", "c", "d"].map((name) => `${name}:touch work`);

  const results = await Promise.all([1, 2, 3, 4].map(() => box.agent("parallel", "-i", ...inline, ISOLATED)));

  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(box.git("branch", "--list", "oma/*", "--no-merged").split("\n")).toHaveLength(16);
});

test("an uncommitted plan's checks run in the worktree", async () => {
  const box = repository();
  const required_checks = [{ command: ["test", "-e", "page.md"], cwd: "docs" }];
  box.plan({ id: "good", required_checks }, { id: "bad", required_checks });
  box.write("docs/page.md", "only in the user's checkout");

  await box.parallel(
    [
      { id: "good", task: "cd docs; touch page.md" },
      { id: "bad", task: "true" },
    ],
    ISOLATED,
  );

  expect(await box.states()).toEqual({ good: "completed", bad: "failed" });
});

test("oma in a linked worktree uses the main checkout's config and sessions", async () => {
  const box = new Project();
  box.write(".gitignore", ".agents\n");
  box.initGit();
  box.git("worktree", "add", "--quiet", "../linked");

  const { code } = await box.oma(["agent", "spawn", "dev", "touch work", "s", ISOLATED], { cwd: "../linked" });

  expect(code).toBe(0);
  expect(await box.states()).toEqual({ dev: "completed" });
  expect(box.has("../linked/.agents")).toBe(false);
});

test("an agent in its worktree can spawn into its own session", async () => {
  const box = repository();

  const { code } = await box.spawnAgent('oma agent spawn helper "touch helped" s', ISOLATED);

  expect(code).toBe(0);
  expect(await box.states()).toEqual({ dev: "completed", helper: "completed" });
  expect(filesOn(box, "oma/s/dev")).toEqual(["helped"]);
});

test("oma's own git commands run no hooks", async () => {
  const box = repository();
  for (const hook of ["pre-commit", "post-checkout"]) box.write(`.git/hooks/${hook}`, `#!/bin/sh\n${hang()}`, 0o755);

  expect((await box.spawnAgent("touch work", ISOLATED)).code).toBe(0);
  expect(box.has("started")).toBe(false);
});

test("a filter that hangs cannot hold up the checkpoint for long, and is not left running", async () => {
  const box = repository();
  const oma = box.startSpawn(`echo "* filter=slow" >.gitattributes; echo FIRST >docs/index.md; ${hang()}`, ISOLATED);
  await box.until("started");
  box.git("config", "filter.slow.clean", hang("filtering"));
  await box.expire();

  expect(await oma.done).toMatchObject({ code: 124, stderr: expect.stringContaining("no checkpoint: git took too") });
  expect([box.has("filtering"), box.commands()]).toEqual([true, []]);
});

const COMMIT = "git -c user.name=t -c user.email=t@localhost commit --quiet --all --message=work";
const DIVERGE = `echo one >docs/index.md; ${COMMIT}; git switch --quiet --detach HEAD~1; echo two >docs/index.md`;

test.each([
  ["drops the branch's own commits", DIVERGE, "lacks commits of oma/s/dev"],
  [
    "leaves a conflict",
    `${DIVERGE}; ${COMMIT}; git -c user.name=t -c user.email=t@localhost merge oma/s/dev; true`,
    "left conflicts in docs/index.md",
  ],
])("work that %s is not committed", async (_name, script, reason) => {
  const box = repository();

  expect((await box.spawnAgent(script, ISOLATED)).code).toBe(1);

  expect(await box.task()).toMatchObject({ state: "blocked", reason: expect.stringContaining(reason) });
  expect(box.git("show", "oma/s/dev:docs/index.md")).toBe("one");
});

test("a question to git is not taken for the orphan of a killed keeper", async () => {
  const box = repository();
  const slowDiffstat = `case "$*" in *--shortstat*) touch "$P/asking"; ${waitFor("go")} ;; esac`;
  box.program("git", `${slowDiffstat}\nPATH=\${PATH#*:} exec git "$@"`);
  const oma = box.startParallel([
    { id: "a", run: "echo new >page.md", isolation: "worktree" },
    { id: "b", run: `${waitFor("asking")}; kill -KILL $PPID; sleep 600` },
  ]);
  await expect.poll(() => oma.output.stderr).toContain("[b] failed");

  box.write("go", "");

  expect((await oma.done).stderr).toContain("branch oma/s/a: 1 file changed");
});
