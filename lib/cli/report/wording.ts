// What the forms of the report say alike.
import { formatDuration } from "../../config/time";
import type { SessionReport, StepReport, TaskReport, TimeShare } from "../../inspect/report";
import type { TaskStatus } from "../../inspect/status";
import { describeRemains } from "../messages";
import { oneLine } from "../plain-text";
import { describeUncounted } from "../summary/agent";
import { describeLanding } from "../summary/landing";

const CLOSURES: Partial<Record<string, string>> = {
  timeout: "the deadline stopped it",
  cancelled: "it was cancelled",
  quota: "a quota cap was reached",
};

export function duration(seconds: number): string {
  return formatDuration(seconds * 1000);
}

export function kindName(kind: TimeShare["kind"]): string {
  return kind === "backoff" ? "back-off" : kind;
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

export function megabytes(count: number): string {
  return count > 0 ? `${count} MB` : "";
}

/** `Took 29m 58s of its 30m 00s; the deadline stopped it`. */
export function describeOutcome({ running, elapsedSeconds, budgetSeconds, stopReason, tasks }: SessionReport): string {
  const budget = budgetSeconds === null ? ", with no deadline" : ` of its ${duration(budgetSeconds)}`;
  // A deadline that passes after the work is over has stopped nothing.
  const hasStopped = tasks.some((task) => task.stopReason === stopReason);
  const closure = hasStopped ? CLOSURES[stopReason ?? ""] : undefined;
  const isAtWork = running || tasks.some(({ state }) => state === "running");
  return `${isAtWork ? "Running for" : "Took"} ${duration(elapsedSeconds)}${budget}${closure ? `; ${closure}` : ""}`;
}

export function describeRepeats({ repeatedSeconds, time }: SessionReport): string | undefined {
  if (repeatedSeconds === 0) return undefined;
  const all = time.reduce((sum, { taskSeconds }) => sum + taskSeconds, 0);
  const share = `${duration(repeatedSeconds)} (${percent(repeatedSeconds, all)} of task time)`;
  return `Attempts that had to be repeated took ${share}.`;
}

export function stepName({ kind, vendor }: StepReport): string {
  return vendor ?? kindName(kind);
}

export function hasFailed({ exitCode, stopReason, ending }: StepReport): boolean {
  return Boolean(exitCode || stopReason) || ending === "estimated";
}

export function describeEnding({ ending, stopReason, exitCode, reason }: StepReport): string {
  if (ending !== "recorded")
    return ending === "running" ? "still running" : "its oma command died; the time is a guess";
  if (stopReason) return `stopped: ${stopReason}`;
  return reason === null ? (exitCode === null ? "" : `exit ${exitCode}`) : `because ${oneLine(reason)}`;
}

export function notesOn(task: TaskStatus): string[] {
  const { reason, worktree, uncounted } = task;
  return [
    reason && oneLine(reason),
    worktree && `branch ${worktree.branch}${worktree.diffstat ? `: ${worktree.diffstat}` : ""}`,
    ...describeLanding(task),
    ...describeUncounted(uncounted),
    ...describeRemains(task),
  ].filter((note): note is string => Boolean(note));
}

/** Unfinished tasks first, and then the slowest. */
export function byInterest(tasks: TaskReport[]): TaskReport[] {
  const rank = ({ state }: TaskReport): number => Number(state === "completed");
  return tasks.toSorted((a, b) => rank(a) - rank(b) || b.seconds - a.seconds);
}
