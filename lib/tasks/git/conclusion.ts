// What becomes of a task's work when its last attempt has ended.
import { NO_CHANGES, startOf, type Worktree } from "../../journal/worktrees";
import { blocked, type Setback, type Success, type Verdict } from "../run/verdict";
import type { Committed } from "./commit";
import type { Git } from "./git";
import { describePaths } from "./paths";
import { describeDifference } from "./repository";
import { judgeGitFailure } from "./supervised-git";
import { LostWorktree } from "./work-folder";

/** A task whose branch lacks some of its work has not completed. */
export function judgeCommit(completed: Success, { shortfall, snapshot: { leftOut, ignored } }: Committed): Verdict {
  if (shortfall) return { ...blocked(shortfall), outcome: "partial" };
  const remarks = [
    completed.reason,
    leftOut.length > 0 && `not the agent's work, so left out: ${describePaths(leftOut)}`,
    ignored.length > 0 && `ignored by git, so only in the worktree: ${describePaths(ignored)}`,
  ];
  return { ...completed, reason: remarks.filter(Boolean).join("; ") || undefined };
}

export function judgeFailure(error: unknown): Setback {
  return error instanceof LostWorktree ? blocked(error.message) : judgeGitFailure(error);
}

/** Of the task's own work up to `commit`. Nothing if git cannot tell, which takes nothing from the work. */
export function measureWork(git: Git, worktree: Worktree, commit = startOf(worktree)): Promise<string | undefined> {
  return describeDifference(git, startOf(worktree), commit).then(
    (difference) => difference || NO_CHANGES,
    () => undefined,
  );
}
