import { chownSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProject } from "../../lib/config/project";
import { userStateFolders } from "../../lib/journal/store/user-stores";
import { Project } from "../e2e/project";
import { hasNamespaces, isolated } from "../faults/support";
import { joins, LINK, openWithDeadline, repository, STORE } from "./support";

const IS_ROOT = process.getuid() === 0;
const GIT = "git -c user.name=test -c user.email=test@localhost -c protocol.file.allow=always";

test("a task's git clean takes only the link, which comes back and which git does not show", async () => {
  const box = repository();

  const { stdout } = await box.spawnAgent("echo before; git clean -fdxq; echo after", "--verify=git clean -fdxq");

  expect(stdout).toBe("before\nafter\n");
  expect(readlinkSync(box.path(LINK))).toBe(`../../${STORE}`);
  expect(box.events("finish")).toMatchObject([{ outcome: "completed" }]);
  expect(box.git("status", "--porcelain", "--untracked-files=all")).toBe("");
});

test("another tool's .gitignore beside the link is left as it is", async () => {
  const box = new Project();
  box.write(".agents/state/.gitignore", "memories\n");
  box.initGit();

  await openWithDeadline(box);

  expect(box.has(`${LINK}/s`)).toBe(true);
  expect(box.git("status", "--porcelain", "--untracked-files=all")).toBe("");
});

test.each([
  ["git init", "mkdir ../plain", "../plain", "cd ../plain; git init -q", "../plain"],
  ["git init in a project", "mkdir -p ../p/.agents", "../p", "cd ../p; git init -q", "../p"],
  [
    "a move into a submodule",
    `git clone -q . ../lib; cd ../lib; git rm -rq .agents; ${GIT} commit -qm bare; cd -; rm -r .agents; ${GIT} submodule -q add ../lib`,
    ".",
    "",
    "lib",
  ],
  ["a move into a linked worktree", "git worktree add -q ../linked", "../linked", "git clean -fdxq", "."],
  [
    "a move between a bare repository's worktrees",
    "git clone -q --bare . ../r.git; cd ../r.git; git worktree add -q ../a; git worktree add -q ../b",
    "../a",
    "",
    "../b",
  ],
  [
    "the loss of a subproject's config",
    "mkdir -p sub/.agents; : >sub/.agents/oma-config.yaml",
    "sub",
    "rm -r sub/.agents",
    "sub",
  ],
  [
    "the rename of a subproject",
    "mkdir -p sub/.agents; : >sub/.agents/oma-config.yaml",
    "sub",
    "mv sub other",
    "other",
  ],
])("a named session keeps its deadline after %s", async (_name, setup, first, change, second) => {
  const box = repository();
  expect(await box.sh(`set -e; ${setup}`)).toMatchObject({ code: 0 });
  await openWithDeadline(box, first);
  await box.sh(change);

  expect(await joins(box, second)).toBe(true);
});

test("two projects in one repository, and a folder outside, each have their own session of a name", async () => {
  const box = repository();
  for (const name of ["a", "b"]) box.write(`${name}/.agents/oma-config.yaml`, "");
  await openWithDeadline(box, "a");
  await openWithDeadline(box, "../home");

  expect([await joins(box, "a"), await joins(box, "b")]).toEqual([true, false]);
});

test("without its .git, a project gets a real folder in place of the link", async () => {
  const box = repository();
  await openWithDeadline(box);
  await box.sh("rm -rf .git");

  expect(await openWithDeadline(box)).toMatchObject({ code: 0 });
});

test("a .git that is no repository makes no project", () => {
  const box = new Project();
  box.write("../shared/.git/stray", "");
  box.write("../shared/mine/.git", "gitdir: nowhere");

  expect(findProject(box.path("../shared/mine")).root).toBeUndefined();
});

test.runIf(IS_ROOT)("another user's project above is passed over, but not one that the user works in", () => {
  const box = repository();
  box.write("mine/file", "");
  for (const name of [".", ".git", ".agents"]) chownSync(box.path(name), 12345, 12345);

  expect(findProject(box.path("mine"))).toEqual({ configFiles: [], distrusted: box.path(".agents") });
  expect(findProject(box.dir).root).toBe(box.dir);
});

test.runIf(hasNamespaces).each([
  ["before there is a link", ""],
  ["behind the link", "oma run --session-id other true"],
])("with a read-only .git, a session that is opened %s binds later commands", async (_name, setup) => {
  const box = repository();
  const run = "oma run --session-id s --deadline 2100-01-01T00:00:00Z true; echo $?";

  const { lines } = await isolated(box, `${setup}\nmount --bind .git .git; mount -o remount,bind,ro .git; ${run}`);

  expect(lines).toEqual(["0"]);
  expect(await joins(box)).toBe(true);
});

test.each([[{ HOME: "/dev/null" }], [{ HOME: "" }], [{ HOME: "relative" }]])(
  "an unnamed run needs no home: %j",
  async (env) => {
    const box = new Project();
    // Without this, a user who has an account would be given that account's home.
    const noAccount = box.write("../no-account.cjs", 'require("node:os").userInfo = () => { throw new Error(); };');
    const options = { env: { ...env, XDG_STATE_HOME: "", NODE_OPTIONS: `--require=${noAccount}` } };

    expect(await box.oma(["run", "echo", "ran"], options)).toMatchObject({ code: 0, stdout: "ran\n" });
    expect(readdirSync(box.dir)).toEqual([".agents"]);
  },
);

test("an unnamed run works in a deleted folder, under the project's deadline", async () => {
  const box = new Project({ session: { execution: { deadline: "2100-01-01T00:00:00Z" } } });

  const result = await box.sh(
    "mkdir gone; cd gone; rmdir ../gone; PATH=bin:$PATH oma run printenv OMA_EXECUTION_DEADLINE",
  );

  expect(result).toMatchObject({ code: 0, stdout: "2100-01-01T00:00:00.000Z\n" });
  expect(box.has("gone")).toBe(false);
});

test("state that cannot be read is an error, never an empty list", async () => {
  const box = repository();
  await openWithDeadline(box);
  // A loop of links cannot be read even by root.
  await box.sh(`mv ${STORE}/s ../s; ln -s s ${STORE}/s`);

  for (const words of [["agent", "status"], ["cleanup"], ["run", "--session-id", "s", "true"]]) {
    const { code, stderr } = await box.oma(words);
    expect({ code, stderr }).toEqual({ code: 125, stderr: expect.stringContaining(`${STORE}/s`) });
  }
});

test("on macOS the state folder has no space, and that of 0.1.0 is still searched", () => {
  const folders = [join("/Users/me/.local/state/oma"), join("/Users/me/Library/Application Support/oma")];
  expect(userStateFolders({ HOME: "/Users/me" }, "darwin")).toEqual(folders);
});
