import { existsSync } from "node:fs";
import { awaitsLanding } from "../../inspect/landing";
import type { SessionStatus, TaskStatus } from "../../inspect/status";
import { NO_CHANGES } from "../../journal/worktrees";
import type { SessionView } from "../../session/view";

/** Where a task's work is. */
export function describeWorktree({ worktree, state }: TaskStatus): string[] {
  if (!worktree) return [];
  const { branch, path, diffstat, checkpoint } = worktree;
  if (diffstat === NO_CHANGES && state === "completed") return ["it changed nothing"];
  if (state === "completed") return [`branch ${branch}${diffstat ? `: ${diffstat}` : ""}`];
  if (!existsSync(path)) return [];
  if (diffstat === NO_CHANGES) return [`no changes in ${path}`];
  const kept = checkpoint ? `checkpoint ${checkpoint}` : `branch ${branch}`;
  return [`${kept}${diffstat ? `: ${diffstat}` : ""}`, `unfinished work is in ${path}`];
}

/** What to do next with the session's worktrees. None of these commands can destroy an only copy. */
export function offerWork({ state }: SessionView, { sessionId, tasks, running }: SessionStatus): string[] {
  const present = tasks.filter(({ worktree }) => worktree && existsSync(worktree.path));
  if (running || present.length === 0) return [];
  const waiting = present.filter(({ id, worktree }) => {
    const task = state.tasks.get(id);
    return task && !task.spec.subtaskOf && worktree?.diffstat !== NO_CHANGES && task.landing?.status !== "landed";
  });
  const isCompleted = (task: TaskStatus): boolean => task.state === "completed";
  // For a job that was to land, the summary's last line says how to go on.
  const isOffered = waiting.some(isCompleted) && ![...state.tasks.values()].some(awaitsLanding);
  return [
    waiting.length > 0 && `To see the work: oma agent diff ${sessionId}`,
    isOffered && `To merge it: oma agent land ${sessionId}`,
    present.some(isCompleted) && `To clear what has landed: oma agent prune ${sessionId}`,
  ].filter((line) => line !== false);
}
