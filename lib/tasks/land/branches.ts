// What git says of the tasks' branches.
import type { TaskRecord } from "../../journal/state";
import { startOf } from "../../journal/worktrees";
import type { Git } from "../git/git";
import { findCommit, isAncestor } from "../git/repository";
import { SQUASHED_TRAILER } from "./merging";

export interface TaskTips {
  tips: Map<TaskRecord, string>;
  /** Tasks whose branches were deleted before oma had landed them: merged by hand, or else thrown away. */
  deleted: Set<TaskRecord>;
}

/** The branches as they are now. A user may have mended one by hand since its task ended. */
export async function readTips(git: Git, tasks: TaskRecord[]): Promise<TaskTips> {
  const listed = await git.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/oma/"]);
  const branches = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
  const found: TaskTips = { tips: new Map(), deleted: new Set() };
  for (const task of tasks) {
    const current = branches.get(task.worktree?.branch ?? "");
    const landed = task.landings?.findLast(({ tip }) => tip !== undefined)?.tip;
    const tip = current ?? (await findFormerTip(git, task, landed));
    if (tip !== undefined) found.tips.set(task, tip);
    if (current === undefined && landed === undefined) found.deleted.add(task);
  }
  return found;
}

/** `prune` deletes the branches that have landed, and those that hold no work of their own. */
async function findFormerTip(git: Git, { worktree }: TaskRecord, landed?: string): Promise<string | undefined> {
  if (worktree && worktree.tip === startOf(worktree) && landed === undefined) return worktree.base;
  const tip = landed ?? worktree?.tip;
  return tip && findCommit(git, tip);
}

/** What a commit of the target holds of the tasks' work. git is asked, since a killed landing records nothing. */
export interface Holdings {
  merged: Set<string>;
  /** The tips that the target's squashed commits stand for. */
  squashed: Set<string>;
}

export async function readHoldings(git: Git, commit: string, tips: Map<TaskRecord, string>): Promise<Holdings> {
  const all = [...tips.values()];
  const [missing, squashed] = await Promise.all([
    git.run(["rev-list", "--stdin"], [`^${commit}`, ...all, ""].join("\n")),
    readSquashedTips(git, commit, [...tips.keys()]),
  ]);
  const unmerged = new Set(missing.split("\n"));
  return { merged: new Set(all.filter((tip) => !unmerged.has(tip))), squashed };
}

/** The commits from which tasks started on `branch`, and which an amend, a rebase or a reset has since taken off it. */
export async function findDroppedBases(
  git: Git,
  branch: string,
  commit: string,
  tasks: TaskRecord[],
): Promise<string[]> {
  const dropped: string[] = [];
  for (const base of new Set(tasks.flatMap(({ worktree }) => (worktree?.from === branch ? [worktree.base] : [])))) {
    if (!(await isAncestor(git, base, commit))) dropped.push(base);
  }
  return dropped;
}

/** A squash is newer than the work that it stands for, so the history from which all the tasks started is not read. */
async function readSquashedTips(git: Git, commit: string, tasks: TaskRecord[]): Promise<Set<string>> {
  const bases = [...new Set(tasks.flatMap(({ worktree }) => worktree?.base ?? []))];
  const start = bases.length > 1 ? await git.find(["merge-base", "--octopus", "--end-of-options", ...bases]) : bases[0];
  if (start === commit) return new Set();
  const format = `--format=%(trailers:key=${SQUASHED_TRAILER},valueonly)`;
  return new Set((await git.run(["log", format, commit, ...(start ? [`^${start}`] : []), "--"])).split("\n"));
}
