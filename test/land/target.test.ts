import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { hang, hangOnce } from "../e2e/project";
import { COUNT, Repository } from "./repository";

const AS_USER = "-c user.name=user -c user.email=user@localhost";

test("the user's own files are never overwritten, whatever git's settings, and those beside the work stay", async () => {
  const box = new Repository({ ".gitignore": "data\n", other: "base\n" });
  await box.work({ edit: "echo new >shared", add: "touch page", force: "touch data; git add --force data" });
  box.git("config", "merge.autoStash", "true");
  const files = ["shared", "page", "data/only-copy", "other"];
  for (const name of files) box.write(name, "mine\n");

  for (const task of ["edit", "add", "force"]) expect((await box.land(task)).statuses).toEqual({ [task]: "failed" });

  expect(box.tip()).toBe(box.first);
  expect(files.map((name) => box.read(name))).toEqual(files.map(() => "mine\n"));
  rmSync(box.path("page"));
  box.git("add", "other");
  expect((await box.land("add")).code).toBe(0);
  expect(box.git("status", "--porcelain").split("\n")).toEqual(["M  other", " M shared"]);
});

test("a file in the way holds up only the task that needs its path, and what needs that task", async () => {
  const box = new Repository();
  await box.work([
    { id: "before", run: "touch before" },
    { id: "page", run: "touch 'é \"two\nlines'" },
    { id: "child", run: "touch child", needs: ["page"] },
    { id: "edit", run: "echo new >shared" },
    { id: "after", run: "touch after" },
  ]);
  for (const name of ['é "two\nlines', "shared"]) box.write(name, "mine\n");

  const { statuses, tasks } = await box.land();

  expect(statuses).toEqual({ before: "landed", page: "failed", child: "skipped", edit: "failed", after: "landed" });
  expect([box.landed(), tasks.edit.reason]).toEqual([["after", "before"], expect.stringMatching(/: shared$/)]);
});

test("a staged file or a submodule is not deleted where a folder becomes a file, or a file a folder", async () => {
  const box = new Repository({ "folder/old": "", "clean/old": "" });
  box.git("clone", "--quiet", ".", "sub");
  box.git("add", "--no-warn-embedded-repo", "sub");
  box.commit("other", "");
  await box.work({
    sub: "git rm -q --cached sub; rm -rf sub; touch sub",
    folder: "rm -r folder; touch folder",
    file: "mkdir file; touch file/new",
    clean: "rm -r clean shared; mkdir shared; touch shared/new; ln -s shared clean",
  });
  const files = ["sub/mine", "folder/mine", "file"];
  for (const name of files) box.write(name, "mine");
  box.git("add", "folder", "file");

  expect((await box.land()).statuses).toEqual({ sub: "failed", folder: "failed", file: "failed", clean: "landed" });
  expect(files.map((name) => box.read(name))).toEqual(["mine", "mine", "mine"]);
});

test("a commit that the user has taken off the target does not come back with the work that started from it", async () => {
  const box = new Repository();
  box.commit("secret", "");
  await box.work([
    { id: "a", run: "echo a >shared" },
    { id: "b", run: "echo b >shared", needs: ["a"] },
  ]);
  box.git("reset", "--quiet", "--hard", box.first);
  box.git("config", "merge.verifySignatures", "true");

  expect([(await box.land("a")).code, (await box.land()).code, (await box.land()).code]).toEqual([0, 0, 0]);

  expect([box.git("log", "--format=", "--name-only", `${box.first}..`), box.read("shared")]).toEqual([
    "shared\nshared",
    "b\n",
  ]);
  await box.agent("prune", "s");
  expect(box.git("branch", "--list", "oma/*")).toBe("");
});

test.each([[[]], [["--squash"]]])("a task that added nothing to its needs gets no commit (%s)", async (flags) => {
  const box = new Repository();
  await box.work([
    { id: "a", run: "touch a" },
    { id: "b", run: "touch b" },
    { id: "idle", run: "true", needs: ["a", "b"], verify: COUNT },
  ]);

  expect([(await box.land(...flags)).code, (await box.land(...flags)).code, box.checkRuns()]).toEqual([0, 0, 1 + 1]);

  expect([box.git("rev-list", "--count", "--first-parent", "main"), box.landed()]).toEqual(["3", ["a", "b"]]);
  await box.agent("prune", "s");
  expect(box.git("branch", "--list", "oma/*")).toBe("");
});

test.each(["main", "release"])("if %s moves during the checks, the merge is made and checked again", async (into) => {
  const box = new Repository();
  box.git("branch", "release");
  await box.work({ a: "touch a" });
  const intrude = `git -C "$P" update-ref refs/heads/${into} $(git ${AS_USER} commit-tree -p ${into} -m other ${into}^{tree})`;

  const { code } = await box.land("--into", into, "--verify", `test -e "$P/../check-runs" || ${intrude}; ${COUNT}`);

  expect([code, box.checkRuns(), box.landed(into)]).toEqual([0, 2, ["a"]]);
  expect(box.git("log", "--format=%s", into)).toContain("other");
  expect(box.has("a")).toBe(into === "main");
});

test("a target in another checkout takes that checkout along, and one under a rebase is left alone", async () => {
  const box = new Repository();
  box.git("worktree", "add", "--quiet", "-b", "release", "../release");
  await box.work({ a: "touch a", b: "touch b" });

  await box.land("a", "--into", "release");
  expect([box.has("../release/a"), box.git("-C", "../release", "status", "--porcelain")]).toEqual([true, ""]);

  await box.sh(`git ${AS_USER} rebase --exec false main`, { cwd: "../release" });
  expect((await box.land("b", "--into", "release")).tasks.b.reason).toContain("release is being rebased");
});

test("the main branch of a bare repository is moved from a sparse linked checkout", async () => {
  const box = new Repository();
  box.git("clone", "--quiet", "--bare", ".", "../bare.git");
  box.git("-C", "../bare.git", "worktree", "add", "--quiet", "-b", "dev", "../linked");
  box.git("-C", "../linked", "sparse-checkout", "set", "src");

  await box.parallel({ land: { into: "main" }, tasks: [{ id: "a", run: "touch a", workspace: "../linked" }] });

  expect(box.git("-C", "../bare.git", "diff", "--name-only", "dev", "main")).toBe("a");
});

test("killed during a check, it leaves the target where it was and nothing running, and can land again", async () => {
  const box = new Repository();
  await box.work({ a: "touch a" });
  const oma = box.start(["agent", "land", "s", "--verify", hang("../checking")]);
  await box.until("../checking");

  oma.kill("SIGKILL");

  await expect.poll(() => box.processes()).toEqual([]);
  expect([box.tip(), box.git("status", "--porcelain")]).toEqual([box.first, ""]);
  expect((await box.land("--verify", "test -e a")).code).toBe(0);
  expect(box.scratchCheckouts()).toEqual([]);
});

test("killed while it updates the checkout, it takes back its own half, and only that, when it lands again", async () => {
  const box = new Repository({ ".gitattributes": "z filter=slow\n" });
  await box.work({ a: "echo a >a; echo b >b; echo new >shared; echo z >z" });
  box.git("config", "filter.slow.smudge", `${hangOnce("../filtering")}; cat`);
  const oma = box.start(["agent", "land", "s"]);
  await box.until("../filtering");
  oma.kill("SIGKILL");
  await expect.poll(() => box.processes()).toEqual([]);
  expect([box.tip(), box.has("a")]).toEqual([box.first, true]);
  box.write("b", "mine\n");

  expect((await box.land()).tasks.a.reason).toMatch(/would overwrite .*: b$/);

  expect([box.git("status", "--porcelain"), box.read("b")]).toEqual(["?? b", "mine\n"]);
  rmSync(box.path("b"));
  expect([(await box.land()).code, box.git("status", "--porcelain"), box.read("z")]).toEqual([0, "", "z\n"]);
});

test("if git fails half way, the files that it deleted come back, and one that the user deleted does not", async () => {
  const box = new Repository({ old: "", unwanted: "", "folder/inner": "", file: "" });
  await box.work({ a: "rm -r old unwanted folder file; mkdir file; touch folder file/inner; echo new >shared" });
  rmSync(box.path("unwanted"));
  box.write(".git/refs/heads/main.lock", "");

  expect((await box.land()).tasks.a.reason).toContain("main.lock");

  expect([box.tip(), box.git("status", "--porcelain")]).toEqual([box.first, expect.stringMatching(/^ ?D +unwanted$/)]);
});

test("a squash makes one commit a task, follows a task's needs across landings, and can be pruned", async () => {
  const box = new Repository();
  await box.work([
    { id: "a", run: "echo a >shared" },
    { id: "b", run: "echo b >shared", needs: ["a"] },
    { id: "c", run: "echo base >shared; touch c", needs: ["b"] },
  ]);

  expect((await box.land("b", "--squash")).statuses).toEqual({ a: "landed", b: "landed" });
  expect((await box.land("--squash")).code).toBe(0);
  expect((await box.land("--squash")).code).toBe(0);

  expect([box.git("rev-list", "--count", "main"), box.landed()]).toEqual(["4", ["c"]]);
  await box.agent("prune", "s");
  expect(box.git("branch", "--list", "oma/*")).toBe("");
});

test("a branch that is gone has landed if it was merged by hand or held nothing, and is otherwise not revived", async () => {
  const box = new Repository();
  await box.work({ merged: "touch a", idle: "true", dropped: "touch b" });
  box.git("merge", "--quiet", "oma/s/merged");
  for (const id of ["merged", "idle", "dropped"]) box.git("update-ref", "-d", `refs/heads/oma/s/${id}`);

  expect((await box.land()).statuses).toEqual({ merged: "landed", idle: "landed", dropped: "failed" });
  expect(box.landed()).toEqual(["a"]);
});

test("each repository gets its own tasks, and a need in another repository counts", async () => {
  const box = new Repository();
  box.git("clone", "--quiet", ".", "../second");
  await box.work([
    { id: "here", run: "touch here" },
    { id: "bad", run: "touch bad" },
    { id: "there", run: "touch there", workspace: "../second", needs: ["here"] },
    { id: "held", run: "touch held", workspace: "../second", needs: ["bad"] },
  ]);

  const { statuses } = await box.land("--verify", "test ! -e bad");

  expect(statuses).toEqual({ here: "landed", bad: "failed", there: "landed", held: "skipped" });
  expect([box.landed(), box.git("-C", "../second", "diff", "--name-only", box.first)]).toEqual([["here"], "there"]);
});

test("bad requests are refused, and nothing moves", async () => {
  const box = new Repository();
  await box.work({ api: "touch a" });
  const refusal = async (...words) => {
    const { code, stderr } = await box.agent("land", "s", ...words);
    return `${code} ${stderr}`;
  };

  expect(await refusal("apl")).toMatch(/^125 .*no task "apl".*"api"/);
  expect(await refusal("--into", "main~0")).toMatch(/^125 .*no branch "main~0"/);
  await box.sh("cp -a . ../copy");
  expect((await box.oma(["agent", "land", "s"], { cwd: "../copy" })).stderr).toContain("came with a copy");
  box.git("switch", "--quiet", "--detach");
  expect(await refusal()).toMatch(/^125 .*no branch is checked out.*--into/);
  expect(box.tip()).toBe(box.first);
});
