// Work that an agent has left outside its checkout: in a stash, on another branch, or on none.
import type { Worktree } from "../../journal/worktrees";
import type { Git } from "./git";
import { readNotes, updateNotes } from "./notes";
import { listPaths } from "./paths";
import { findCommit, isAncestor } from "./repository";
import type { WorkFolder } from "./work-folder";

const MAKES_A_COMMIT = /^(commit|cherry-pick|revert|am|merge|rebase|pull)\b(?!.*Fast-forward)/;
const COMMIT_ID = /^[0-9a-f]{40,64}$/;

/** A branch, or a detached HEAD, that the worktree has moved away from. */
interface Departure {
  /** Nothing if HEAD was detached. */
  branch?: string;
  commit: string;
  /** The commit was made in this worktree. */
  isOwn: boolean;
}

export async function readDepartures(git: Git): Promise<Departure[]> {
  const entries = (await git.list(["log", "--walk-reflogs", "-z", "--format=%H %gs", "HEAD", "--"])).map((line) => ({
    commit: line.slice(0, line.indexOf(" ")),
    action: line.slice(line.indexOf(" ") + 1),
  }));
  const own = new Set(entries.filter(({ action }) => MAKES_A_COMMIT.test(action)).map(({ commit }) => commit));
  return entries.flatMap(({ action }, index) => {
    const [left, commit] = [/^checkout: moving from (\S+) to /.exec(action)?.[1], entries[index + 1]?.commit];
    return left && commit ? [{ branch: COMMIT_ID.test(left) ? undefined : left, commit, isOwn: own.has(commit) }] : [];
  });
}

/** Commits that only the worktree's reflog holds, as far as oma knows. */
export async function findDetachedCommits(folder: WorkFolder): Promise<string[]> {
  const { rescued } = readNotes(folder);
  return (await readDepartures(folder.plain))
    .filter(({ branch, commit, isOwn }) => isOwn && branch === undefined && !rescued.includes(commit))
    .map(({ commit }) => commit);
}

/** What the checkout looks like at the end of the work. */
interface FinalState {
  head: string;
  branch?: string;
  hasStash: boolean;
}

/** Says where work lies that `final` lacks, and what to do about it. */
export async function findStrayWork(
  folder: WorkFolder,
  worktree: Worktree,
  final: FinalState,
): Promise<string | undefined> {
  const git = folder.plain;
  const departures = await readDepartures(git);
  for (const { commit, branch } of departures.filter((one) => one.isOwn && one.branch !== worktree.branch)) {
    if (await holdsCommit(git, final.head, commit)) continue;
    const holder = branch ?? (await rescue(folder, worktree, commit));
    const tip = await findCommit(git, `refs/heads/${holder}`);
    if (tip && (await isAncestor(git, commit, tip))) {
      return `it left commits on the branch ${holder}; merge that in ${folder.path} or delete it, and resume`;
    }
  }
  if (!final.hasStash) return undefined;
  const visited = [worktree.branch, ...[final, ...departures].map(({ branch = "(no branch)" }) => branch)];
  const stash = await findOwnStash(folder, new Set(visited), final.head);
  return stash && `it left work in ${stash}; apply that in ${folder.path} or drop it, and resume`;
}

/** As an ancestor, as a cherry-pick or as a squash. */
async function holdsCommit(git: Git, head: string, commit: string): Promise<boolean> {
  const range = `${head}...${commit}`;
  if ((await git.run(["rev-list", "--max-count=1", "--cherry-pick", "--right-only", range, "--"])) === "") return true;
  const fork = await git.find(["merge-base", head, commit]);
  return fork !== undefined && holdsChange(git, head, [fork, commit]);
}

/** Whether each file that a change has touched is, in `tip`, as the change left it. */
async function holdsChange(git: Git, tip: string, change: [before: string, after: string]): Promise<boolean> {
  const compare = (...trees: string[]): Promise<string[]> =>
    listPaths(git, ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", ...trees]);
  const [touched, differing] = await Promise.all([compare(...change), compare(change[1], tip)]);
  const differs = new Set(differing);
  return !touched.some((path) => differs.has(path));
}

/** Only once, so that deleting the branch says that the commits are not wanted. */
async function rescue(folder: WorkFolder, worktree: Worktree, commit: string): Promise<string> {
  const branch = `${worktree.branch}-detached-${commit.slice(0, 7)}`;
  const { rescued } = readNotes(folder);
  if (rescued.includes(commit)) return branch;
  await folder.plain.run(["update-ref", `refs/heads/${branch}`, commit]);
  updateNotes(folder, { rescued: [...rescued, commit] });
  return branch;
}

/** All worktrees share one list of stashes, in which only the name of a branch says where each came from. */
async function findOwnStash(folder: WorkFolder, branches: Set<string>, tip: string): Promise<string | undefined> {
  const git = folder.plain;
  const madeAt = Math.floor((readNotes(folder).checkout?.[0] ?? 0) / 1000);
  const stashes = await git.list(["log", "--walk-reflogs", "-z", "--format=%H%n%P%n%ct%n%gs", "refs/stash", "--"]);
  for (const [index, entry] of stashes.entries()) {
    const [stash = "", parents = "", time, subject = ""] = entry.split("\n");
    if (Number(time) < madeAt || !branches.has(/^(?:WIP on|On) ([^:]+):/.exec(subject)?.[1] ?? "")) continue;
    const [head = "", , untracked] = parents.split(" ");
    const isApplied =
      (await holdsChange(git, tip, [head, stash])) &&
      (!untracked || (await holdsChange(git, tip, ["--root", untracked])));
    if (!isApplied) return `stash@{${index}}`;
  }
  return undefined;
}
