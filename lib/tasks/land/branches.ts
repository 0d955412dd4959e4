// What git says of the tasks' branches.
import type { TaskRecord } from "../../journal/state";
import type { Git } from "../git/git";
import { findCommit } from "../git/repository";
import { SQUASHED_TRAILER } from "./merging";

/** The branches as they are now. A user may have mended one by hand since its task ended. */
export async function readTips(git: Git, tasks: TaskRecord[]): Promise<Map<TaskRecord, string>> {
  const listed = await git.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/oma/"]);
  const branches = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
  const tips = new Map<TaskRecord, string>();
  for (const task of tasks) {
    const tip = branches.get(task.worktree?.branch ?? "") ?? (await findLandedTip(git, task));
    if (tip !== undefined) tips.set(task, tip);
  }
  return tips;
}

/** `prune` deletes the branches that have landed. */
async function findLandedTip(git: Git, { landings }: TaskRecord): Promise<string | undefined> {
  const tip = landings?.findLast((landing) => landing.tip !== undefined)?.tip;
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

/** A squash is newer than the work that it stands for, so the history from which all the tasks started is not read. */
async function readSquashedTips(git: Git, commit: string, tasks: TaskRecord[]): Promise<Set<string>> {
  const bases = [...new Set(tasks.flatMap(({ worktree }) => worktree?.base ?? []))];
  const start = bases.length > 1 ? await git.find(["merge-base", "--octopus", "--end-of-options", ...bases]) : bases[0];
  if (start === commit) return new Set();
  const format = `--format=%(trailers:key=${SQUASHED_TRAILER},valueonly)`;
  return new Set((await git.run(["log", format, commit, ...(start ? [`^${start}`] : []), "--"])).split("\n"));
}
