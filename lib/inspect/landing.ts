import type { Landing } from "../journal/landing";
import type { TaskRecord } from "../journal/state";

export interface LandingStatus {
  status: Landing["status"];
  /** The target branch. */
  into: string | null;
  /** A commit of the target that holds the work. */
  commit: string | null;
  reason: string | null;
  /** The output of the check that failed. */
  log: string | null;
}

export function landingStatus({ status, into, commit, reason, log }: Landing): LandingStatus {
  return { status, into: into ?? null, commit: commit ?? null, reason: reason ?? null, log: log ?? null };
}

export function landingOfTask({ landing, finish }: TaskRecord): LandingStatus | null {
  return landing && finish ? landingStatus(landing) : null;
}

/** Whether the task's job asked for it to land, and it has not. */
export function awaitsLanding(task: TaskRecord): boolean {
  return task.settings.land !== undefined && task.spec.isolated === true && landingOfTask(task)?.status !== "landed";
}
