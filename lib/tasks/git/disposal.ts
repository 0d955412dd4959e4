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
import { checkpointRefOf } from "./checkpoint";
import { gitsWithoutSession } from "./contained-git";
import { type Git, GitFailure } from "./git";
import { findForeignFile, findOnlyCopy } from "./only-copies";
import { isUnready, markReady, WORKTREES } from "./places";
import { findCommit, findCommonFolder, readRefs } from "./repository";
import { findDetachedCommits } from "./strays";
import { detachedHeadsIn, findGitFolders, type Gits, openWorkFolder, readIfFile } from "./work-folder";

/** oma's own branches do not count: one task's work is not safe because another has merged it. */
const USERS_BRANCHES = ["--exclude=oma/*", "--branches", "--exclude=*/oma/*", "--remotes"];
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
  let held: string | undefined;
  if (isUnready(path) || !existsSync(path)) {
    held = existsSync(path) ? await findForeignFile(path, git, branch) : undefined;
    tips.push(...detachedHeadsIn(findGitFolders(await findCommonFolder(git), path)));
    if (refs.has(checkpoint)) held ??= `${checkpoint} holds unfinished work`;
  } else if (folder) {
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
  if (held) return held;
  const unmerged = await listUnmerged(git, commits, [base, ...(await findLanded(git, state))]);
  return unmerged.length > 0 ? `the worktree of ${branch} holds unmerged work` : undefined;
}

/** Whether `head` has added or changed every file that the checkpoint had. */
async function holdsFilesOf(git: Git, head: string, checkpoint: string, base: string): Promise<boolean> {
  const changedBy = (commit: string): Promise<string[]> =>
    git.list(["diff-tree", "-r", "-z", "--name-only", base, commit]);
  const [saved, committed] = [await changedBy(checkpoint), new Set(await changedBy(head))];
  return saved.every((path) => committed.has(path));
}

/** The commits of `tips` that neither `safe` nor a branch of the user's holds. */
async function listUnmerged(git: Git, tips: string[], safe: string[] = []): Promise<string[]> {
  if (tips.length === 0) return [];
  const revisions = asLines([...tips, ...safe.map((commit) => `^${commit}`)]);
  return (await git.run(["rev-list", "--stdin", "--not", ...USERS_BRANCHES, "--"], revisions))
    .split("\n")
    .filter(Boolean);
}

/** The tips that `land` has put on a branch of the user's, perhaps squashed into another commit. */
async function findLanded(git: Git, { tasks }: SessionState): Promise<string[]> {
  const landed = [...tasks.values()]
    .flatMap(({ landings = [] }) => landings)
    .flatMap(({ status, tip, commit }) => (status === "landed" && tip && commit ? { tip, commit } : []));
  if (landed.length === 0) return [];
  const ids = landed.flatMap(({ tip, commit }) => [tip, commit]);
  const present = new Set((await git.run(["cat-file", "--batch-check=%(objectname)"], asLines(ids))).split("\n"));
  const known = landed.filter(({ tip, commit }) => present.has(tip) && present.has(commit));
  const undone = new Set(
    await listUnmerged(
      git,
      known.map(({ commit }) => commit),
    ),
  );
  return known.filter(({ commit }) => !undone.has(commit)).map(({ tip }) => tip);
}

function asLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** Call it only when there is no reason to keep the worktree. */
export async function deleteWorktree(site: CallSite, worktree: Worktree): Promise<void> {
  const { path, branch, repository } = worktree;
  const git = gitsWithoutSession(site.variables, repository).plain;
  const commonFolder = await findCommonFolder(git);
  if (
    findGitFolders(commonFolder, path).some(
      (folder) => !isUnready(path) && readIfFile(join(folder, "locked")) !== undefined,
    )
  ) {
    throw new OmaError(`oma would not remove ${path}, which "git worktree lock" has locked`);
  }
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
