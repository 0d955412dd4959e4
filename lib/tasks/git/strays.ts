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

interface ReflogEntry {
  /** As in `HEAD@{2}` and `refs/stash@{0}`. */
  selector: string;
  commit: string;
  parents: string[];
  seconds: number;
  action: string;
}

/** The worktree's own reflog and the stashes, each newest first. */
async function readReflogs(git: Git): Promise<{ moves: ReflogEntry[]; stashes: ReflogEntry[] }> {
  const format = "--format=%gD%n%H%n%P%n%ct%n%gs";
  const words = ["log", "--walk-reflogs", "--ignore-missing", "-z", format];
  const entries = (await git.list([...words, "HEAD", "refs/stash", "--"])).map((entry) => {
    const [selector = "", commit = "", parents = "", seconds, action = ""] = entry.split("\n");
    return { selector, commit, parents: parents.split(" "), seconds: Number(seconds), action };
  });
  const isMove = ({ selector }: ReflogEntry): boolean => selector.startsWith("HEAD@");
  return { moves: entries.filter(isMove), stashes: entries.filter((entry) => !isMove(entry)) };
}

function departuresIn(entries: ReflogEntry[]): Departure[] {
  const own = new Set(entries.filter(({ action }) => MAKES_A_COMMIT.test(action)).map(({ commit }) => commit));
  return entries.flatMap(({ action }, index) => {
    const [left, commit] = [/^checkout: moving from (\S+) to /.exec(action)?.[1], entries[index + 1]?.commit];
    return left && commit ? [{ branch: COMMIT_ID.test(left) ? undefined : left, commit, isOwn: own.has(commit) }] : [];
  });
}

/** Commits that only the worktree's reflog holds, as far as oma knows. */
export async function findDetachedCommits(folder: WorkFolder): Promise<string[]> {
  const { rescued } = readNotes(folder);
  return departuresIn((await readReflogs(folder.plain)).moves)
    .filter(({ branch, commit, isOwn }) => isOwn && branch === undefined && !rescued.includes(commit))
    .map(({ commit }) => commit);
}

/** What the checkout looks like at the end of the work. */
interface FinalState {
  head: string;
  branch?: string;
}

/** Says where work lies that `final` lacks, and what to do about it. */
export async function findStrayWork(
  folder: WorkFolder,
  worktree: Worktree,
  final: FinalState,
): Promise<string | undefined> {
  const git = folder.plain;
  const { moves, stashes } = await readReflogs(git);
  const departures = departuresIn(moves);
  const holders = new Set<string>();
  for (const { commit, branch } of departures.filter((one) => one.isOwn && one.branch !== worktree.branch)) {
    if (await holdsCommit(git, final.head, commit)) continue;
    const holder = branch ?? (await rescue(folder, worktree, commit));
    const tip = await findCommit(git, `refs/heads/${holder}`);
    if (tip && (await isAncestor(git, commit, tip))) holders.add(holder);
  }
  if (holders.size > 0) {
    return `it left commits on the branch ${[...holders].join(", ")}; merge that in ${folder.path} or delete it, and resume`;
  }
  const renamed = moves.flatMap(({ action }) => /^Branch: renamed refs\/heads\/(\S+)/.exec(action)?.[1] ?? []);
  const visited = [worktree.branch, ...renamed, ...departures.map(({ branch = "(no branch)" }) => branch)];
  const stash = await findOwnStash(folder, stashes, new Set([...visited, final.branch ?? "(no branch)"]), final.head);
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
  const { rescued } = readNotes(folder);
  if (!rescued.includes(commit)) {
    await keepOnBranch(folder.plain, worktree, commit);
    updateNotes(folder, { rescued: [...rescued, commit] });
  }
  return branchFor(worktree, commit);
}

/** No command of oma's deletes such a branch. */
export async function keepOnBranch(git: Git, worktree: Worktree, commit: string): Promise<void> {
  await git.run(["update-ref", `refs/heads/${branchFor(worktree, commit)}`, commit]);
}

function branchFor({ branch }: Worktree, commit: string): string {
  return `${branch}-detached-${commit.slice(0, 7)}`;
}

/** All worktrees share one list of stashes, in which only the name of a branch says where each came from. */
async function findOwnStash(
  folder: WorkFolder,
  stashes: ReflogEntry[],
  branches: Set<string>,
  tip: string,
): Promise<string | undefined> {
  const git = folder.plain;
  const madeAt = Math.floor((readNotes(folder).checkout?.[0] ?? 0) / 1000);
  for (const [index, { commit: stash, parents, seconds, action }] of stashes.entries()) {
    if (seconds < madeAt || !branches.has(/^(?:WIP on|On) ([^:]+):/.exec(action)?.[1] ?? "")) continue;
    const [head = "", , untracked] = parents;
    const isApplied =
      (await holdsChange(git, tip, [head, stash])) &&
      (!untracked || (await holdsChange(git, tip, ["--root", untracked])));
    if (!isApplied) return `stash@{${index}}`;
  }
  return undefined;
}
