import type { TaskRecord } from "../../journal/state";
import type { Git } from "../git/git";
import { SQUASHED_TRAILER } from "./merging";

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
