// Whether a task's worktree, branch and checkpoint may go, and their deletion.
import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { OmaError } from "../../errors";
import type { SessionState } from "../../journal/state";
import { userStateFolders } from "../../journal/store/locations";
import type { Worktree } from "../../journal/worktrees";
import { liesWithin } from "../../recover/prune/stores";
import { removeWorktree } from "./addition";
import { adoptOldWorktree } from "./adoption";
import { checkpointRefOf } from "./checkpoint";
import { gitsWithoutSession } from "./contained-git";
import { type Git, GitFailure } from "./git";
import { findForeignFile, findOnlyCopy } from "./only-copies";
import { isUnready, markReady, WORKTREES } from "./places";
import { findCommit, findCommonFolder, readRefs } from "./repository";
import { findDetachedCommits } from "./strays";
import { holdsUnmergedWork } from "./unmerged";
import { detachedHeadsIn, findGitFolders, type Gits, openWorkFolder } from "./work-folder";

/** What a landing that was killed leaves beside the worktrees. It only ever holds merges that can be made again. */
const SCRATCH = /^(\.doomed-)?\.land-/;

/** Whatever git cannot answer is a reason too. */
export async function reasonToKeepWorktree(
  site: CallSite,
  worktree: Worktree,
  state: SessionState,
): Promise<string | undefined> {
  const { path, branch, repository, base } = worktree;
  // Agents can write to the journal, so what it names is not trusted to be oma's.
  if (!branch.startsWith("oma/") || !/^[0-9a-f]+$/.test(base)) return `${branch} is not a branch that oma made`;
  if (existsSync(path) && !isAmongWorktrees(site, path)) return `${path} is not among oma's worktrees`;
  if (!existsSync(repository)) return `its repository, ${repository}, is gone`;
  try {
    return await judge(gitsWithoutSession(site.variables, repository), worktree, state);
  } catch (error) {
    if (error instanceof GitFailure) return `git cannot tell what ${path} holds: ${error.message}`;
    throw error;
  }
}

async function judge(gits: Gits, worktree: Worktree, state: SessionState): Promise<string | undefined> {
  const { path, branch, base } = worktree;
  const git = gits.plain;
  const checkpoint = checkpointRefOf(worktree);
  const refs = await readRefs(git, [`refs/heads/${branch}`, checkpoint]);
  const tips = [refs.get(`refs/heads/${branch}`)];
  const folder = openWorkFolder(path, gits);
  const gitFolders = folder ? [folder.gitFolder] : findGitFolders(await findCommonFolder(git), path);
  // git itself locks a worktree while it adds it.
  if (!isUnready(path) && gitFolders.some((one) => existsSync(join(one, "locked")))) {
    return `oma would not remove ${path}, which "git worktree lock" has locked`;
  }
  let held: string | undefined;
  if (isUnready(path) || !existsSync(path)) {
    held = existsSync(path) ? await findForeignFile(path, git, branch) : undefined;
    tips.push(...detachedHeadsIn(gitFolders));
    if (refs.has(checkpoint)) held ??= `${checkpoint} holds unfinished work`;
  } else if (folder) {
    await adoptOldWorktree(folder, [...state.tasks.values()].find((task) => task.worktree === worktree)?.trees);
    held = await findOnlyCopy(folder, worktree.repository);
    const head = await findCommit(folder.plain, "HEAD");
    tips.push(head, ...(head ? await findDetachedCommits(folder) : []));
    // The user may have committed the unfinished work, and merged it.
    if (refs.has(checkpoint) && !(head && (await holdsFilesOf(git, head, checkpoint, base)))) {
      held ??= `${checkpoint} holds unfinished work`;
    }
  } else {
    held = `git cannot tell what ${path} holds`;
  }
  const commits = tips.filter((tip) => tip !== undefined);
  if (held || !(await holdsUnmergedWork(git, commits, base, state))) return held;
  return `the worktree of ${branch} holds unmerged work`;
}

/** Whether `head` has added or changed every file that the checkpoint had. */
async function holdsFilesOf(git: Git, head: string, checkpoint: string, base: string): Promise<boolean> {
  const changedBy = (commit: string): Promise<string[]> =>
    git.list(["diff-tree", "-r", "-z", "--name-only", base, commit]);
  const [saved, committed] = [await changedBy(checkpoint), new Set(await changedBy(head))];
  return saved.every((path) => committed.has(path));
}

/** Call it only when there is no reason to keep the worktree. */
export async function deleteWorktree(site: CallSite, worktree: Worktree): Promise<void> {
  const { path, branch, repository } = worktree;
  const git = gitsWithoutSession(site.variables, repository).plain;
  const commonFolder = await findCommonFolder(git);
  const home = dirname(path);
  if (existsSync(home) && !isAmongWorktrees(site, home)) throw new OmaError(`${path} is not among oma's worktrees`);
  await removeWorktree(commonFolder, path);
  const refs = await readRefs(git, [`refs/heads/${branch}`, checkpointRefOf(worktree)]);
  if (refs.has(checkpointRefOf(worktree))) await git.run(["update-ref", "-d", checkpointRefOf(worktree)]);
  // Unlike update-ref, this refuses a branch that is checked out elsewhere.
  if (refs.has(`refs/heads/${branch}`)) await git.run(["branch", "-D", branch]);
  if (!existsSync(home)) return;
  markReady(path);
  for (const name of readdirSync(home).filter((one) => SCRATCH.test(one))) {
    await removeWorktree(commonFolder, join(home, name.replace(".doomed-", "")));
  }
  if (readdirSync(home).length === 0) rmdirSync(home);
}

function isAmongWorktrees({ variables }: CallSite, path: string): boolean {
  return userStateFolders(variables).some((folder) => liesWithin(join(folder, WORKTREES), path));
}
