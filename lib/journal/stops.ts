import { EXIT } from "../errors";
import type { Outcome, StopReason } from "./shapes";

export interface Stop {
  reason: StopReason;
  /** A phrase for people. */
  detail: string;
  /** In place of the reason's own, as for a signal. */
  exitCode?: number;
}

const MEANINGS: Record<StopReason, { outcome: Exclude<Outcome, "completed">; exitCode: number }> = {
  timeout: { outcome: "timeout", exitCode: EXIT.timeout },
  reserve: { outcome: "timeout", exitCode: EXIT.timeout },
  "task-timeout": { outcome: "timeout", exitCode: EXIT.timeout },
  "attempt-timeout": { outcome: "timeout", exitCode: EXIT.timeout },
  "verify-timeout": { outcome: "failed", exitCode: EXIT.failed },
  stalled: { outcome: "failed", exitCode: EXIT.failed },
  "usage-limit": { outcome: "quota", exitCode: EXIT.quota },
  cancelled: { outcome: "cancelled", exitCode: EXIT.cancelled },
  "fail-fast": { outcome: "cancelled", exitCode: EXIT.failed },
  quota: { outcome: "quota", exitCode: EXIT.quota },
  interrupted: { outcome: "interrupted", exitCode: 143 },
  error: { outcome: "interrupted", exitCode: EXIT.error },
  idle: { outcome: "failed", exitCode: EXIT.failed },
  memory: { outcome: "failed", exitCode: EXIT.failed },
};

export const TIMEOUT: Stop = { reason: "timeout", detail: "the deadline passed" };
export const SESSION_CANCELLED: Stop = { reason: "cancelled", detail: "the session was cancelled" };
export const TASK_CANCELLED: Stop = { reason: "cancelled", detail: "the task was cancelled" };

export function exitCodeOf(stop: Stop): number {
  return stop.exitCode ?? MEANINGS[stop.reason].exitCode;
}

export function outcomeOf(stop: Stop): Exclude<Outcome, "completed"> {
  return MEANINGS[stop.reason].outcome;
}
