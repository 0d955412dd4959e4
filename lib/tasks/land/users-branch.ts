// Finds and moves the branch on which work lands.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { OmaError } from "../../errors";
import { bookkeepingScope } from "../../session/bookkeeping";
import type { Session } from "../../session/session";
import { type Git, GitFailure } from "../git/git";
import { plainGit } from "../git/plain-git";
import { findCommit } from "../git/repository";
import { supervisedGit } from "../git/supervised-git";
import { fastForward } from "./fast-forward";

const REFLOG_ENTRY = "oma agent land";

/** A branch of the user's, and git in the checkout that the tasks came from. */
export interface UsersBranch {
  branch: string;
  git: Git;
  commonFolder: string;
}

/** The given branch, or else the one that is checked out. Throws if there is no such branch. */
export async function findTargetBranch(git: Git, given: string | undefined): Promise<string> {
  const branch = given?.replace(/^refs\/heads\//, "") ?? (await checkedOutBranch(git));
  if (branch === undefined) {
    throw new OmaError(`no branch is checked out in ${git.cwd}; say where to land, with --into or land.into`);
  }
  // `rev-parse` would also take `main~1`.
  if (await git.holds(["show-ref", "--verify", "--quiet", `refs/heads/${branch}`])) return branch;
  throw new OmaError(`${git.cwd} has no branch "${branch}" to land on; "git branch" makes one`);
}

export async function readTip({ git, branch }: UsersBranch): Promise<string> {
  const tip = await findCommit(git, `refs/heads/${branch}`);
  if (tip === undefined) throw new OmaError(`the branch ${branch} has been deleted`);
  return tip;
}

/** Compare and swap: false if the target is no longer at `from`. Throws if its checkout cannot follow. */
export async function moveBranch(session: Session, target: UsersBranch, from: string, to: string): Promise<boolean> {
  const { git, branch } = target;
  const checkout = await findCheckoutOf(target);
  if ((await readTip(target)) !== from) return false;
  if (session.scope.check()) throw new GitFailure("the target was not moved", session.scope.stop);
  // A stop in the middle would leave the user's files half new, so git gets a few seconds more.
  const scope = bookkeepingScope(session, session.scope);
  const plain = plainGit(session.site.variables, checkout ?? git.cwd);
  try {
    const mover = supervisedGit({ session, scope }, plain.cwd).with({ GIT_REFLOG_ACTION: REFLOG_ENTRY });
    if (checkout === undefined) await mover.run(["update-ref", "-m", REFLOG_ENTRY, `refs/heads/${branch}`, to, from]);
    else await fastForward({ git: mover, plain, scope, from, to });
    return true;
  } catch (error) {
    const tip = await readTip({ ...target, git: plain });
    if (tip === from) throw error;
    return tip === to;
  } finally {
    scope.dispose();
  }
}

/** Only for a notice about a move that has been made, so a stop or a failure here is no error. */
export async function movesSubmodule({ git }: UsersBranch, from: string, to: string): Promise<boolean> {
  if (!existsSync(join(git.cwd, ".gitmodules"))) return false;
  return /^:\d+ 160000 /m.test(await git.run(["diff-tree", "-r", from, to]).catch(() => ""));
}

async function checkedOutBranch(git: Git): Promise<string | undefined> {
  return (await git.find(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
}

/** The folder in which the target is checked out, if there is one. */
async function findCheckoutOf(target: UsersBranch): Promise<string | undefined> {
  const { git, branch } = target;
  if ((await checkedOutBranch(git)) === branch) return git.cwd;
  if (isBeingRebased(target)) throw new OmaError(`${branch} is being rebased; finish that, and land again`);
  const entries = (await git.run(["worktree", "list", "--porcelain", "-z"])).split("\0\0");
  const holder = entries
    .map((entry) => entry.split("\0"))
    .find((lines) => lines.includes(`branch refs/heads/${branch}`) && !lines.some((line) => /^prunable/.test(line)));
  const folder = holder?.[0]?.replace(/^worktree /, "");
  // git lists a bare repository as a checkout if `core.bare` is among the settings that are kept for each worktree.
  if (folder === undefined || (await git.at(folder).run(["rev-parse", "--is-bare-repository"])) === "true")
    return undefined;
  // For a submodule, git lists its git folder in place of its checkout.
  return git.at(folder).run(["rev-parse", "--show-toplevel"]);
}

/** A rebase detaches its checkout. When it is aborted, it puts the branch back, and would drop what has landed. */
function isBeingRebased({ commonFolder, branch }: UsersBranch): boolean {
  const linked = join(commonFolder, "worktrees");
  const gitFolders = [commonFolder, ...(existsSync(linked) ? readdirSync(linked).map((id) => join(linked, id)) : [])];
  return gitFolders
    .flatMap((folder) => ["rebase-merge", "rebase-apply"].map((kind) => join(folder, kind, "head-name")))
    .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === `refs/heads/${branch}`);
}
