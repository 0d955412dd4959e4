// Brings the work of the tasks that a task needs into its worktree.
import type { SessionState, TaskRecord } from "../../journal/state";
import type { TaskSpec } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import { blocked, COMPLETED, type Verdict } from "../run/verdict";
import { mergeHeadsOf } from "./commit";
import { type Git, gitFailureOf } from "./git";
import { describePaths, listPaths } from "./paths";
import { findCommit, isAncestor, withIdentity } from "./repository";
import type { WorkFolder } from "./work-folder";

/** Whatever the user's config says, the merge is made, by git alone. */
const MERGE = [
  ...["-c", "rerere.enabled=false", "merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit"],
  ...["--no-autostash", "--no-verify-signatures"],
];

export interface Need {
  worktree: Worktree;
  commit: string;
}

/** Called while the merge of `branch` is under way, with conflicts. If it completes, it has committed the merge. */
export type Resolver = (branch: string) => Promise<Verdict>;

/** Looks through needed tasks that have no branch in this repository, to those that they need. */
export async function findNeeds(
  git: Git,
  state: SessionState,
  spec: TaskSpec,
  isHere: (worktree: Worktree) => Promise<boolean>,
): Promise<Need[]> {
  const ids = new Set(spec.needs);
  const needs: Need[] = [];
  for (const id of ids) {
    const task = state.tasks.get(id);
    if (task?.worktree && (await isHere(task.worktree))) {
      const commit = await findWork(git, task, task.worktree);
      if (commit) needs.push({ worktree: task.worktree, commit });
    } else {
      for (const need of task?.spec.needs ?? []) ids.add(need);
    }
  }
  return needs;
}

/** The branch may have been pruned. 0.1.0 recorded no tip, and then the user has merged or discarded the work. */
async function findWork(git: Git, { landings }: TaskRecord, { branch, tip }: Worktree): Promise<string | undefined> {
  const landed = landings?.findLast((landing) => landing.status === "landed" && landing.tip === tip)?.commit;
  return (await findCommit(git, `refs/heads/${branch}`)) ?? landed ?? tip;
}

export async function mergeNeeds(folder: WorkFolder, needs: Need[], resolve?: Resolver): Promise<Verdict> {
  for (const need of needs) {
    const merged = (await isAncestor(folder.plain, need.commit, "HEAD"))
      ? COMPLETED
      : await merge(folder, need, resolve);
    if (merged.outcome !== "completed") return merged;
  }
  return COMPLETED;
}

async function merge(folder: WorkFolder, { worktree: { branch }, commit }: Need, resolve?: Resolver): Promise<Verdict> {
  const { path, plain, supervised } = folder;
  // An abort would throw away what somebody has resolved so far.
  const underWay = mergeHeadsOf(folder);
  if (resolve && underWay.includes(commit)) return resolve(branch);
  if (underWay.length > 0) return blocked(`a merge is under way in ${path}; commit it, and resume`);

  const words = [...MERGE, "-m", `Merge branch '${branch}'`, commit];
  const exit = await supervised.with((await withIdentity(plain)).variables).exit(words);
  if (exit.exitCode === 0) return COMPLETED;
  const conflicts = await listPaths(plain, ["ls-files", "-z", "--unmerged"]);
  if (conflicts.length === 0) return blocked(`cannot merge ${branch}: ${gitFailureOf(words, exit).message}`);
  if (resolve) return resolve(branch);
  await supervised.run(["merge", "--abort"]);
  const paths = new Set(conflicts.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  return blocked(`merging ${branch} conflicts in ${describePaths([...paths])}; merge it in ${path}, and resume`);
}
