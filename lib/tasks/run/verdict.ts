import { EXIT, errorMessage } from "../../errors";
import type { Outcome } from "../../journal/shapes";
import { exitCodeOf, outcomeOf, type Stop } from "../../journal/stops";
import type { StepResult } from "../../session/step";

/** How a step, an attempt or a task ended. */
export type Verdict = Success | Setback;

export interface Success {
  outcome: "completed";
  exitCode: typeof EXIT.ok;
  /** A remark for the summary. */
  reason?: string;
  stop?: undefined;
}

export interface Setback {
  outcome: Exclude<Outcome, "completed">;
  exitCode: number;
  reason: string;
  cause: Cause;
  next: Next;
  stop?: Stop;
  /** The output that explains it. */
  log?: string;
}

export type Cause =
  /** Nothing went wrong but that the command exited with a code other than 0. */
  | "exit"
  /** The task's setup exited with a code other than 0. */
  | "setup"
  /** A check did not pass, and `log` is the check's. */
  | "check"
  /** The agent ended its turn, but some of its calls were denied. */
  | "denied"
  /** The agent did not get to the end of its work, although its vendor was serving. */
  | "unfinished"
  /** A stop came before the step had started. */
  | "refused"
  /** A stop came while the step was running. */
  | "cut-short"
  /** oma, git, the vendor or the machine could not do their part. */
  | "fault";

export type Next =
  | "give-up"
  /** Another attempt might end differently. */
  | "retry"
  /** The next attempt differs in kind, as with another vendor, so it is no retry and needs no back-off. */
  | "start-over";

/** What the next attempt is told of the last. */
export interface Failure {
  reason?: string;
  log?: string;
}

export const COMPLETED: Success = { outcome: "completed", exitCode: EXIT.ok };

/** These stops end one attempt, and leave the task its retries. */
const ATTEMPT_STOPS: Stop["reason"][] = ["idle", "memory", "attempt-timeout", "verify-timeout"];

export function stopped(stop: Stop, when?: string): Setback {
  return {
    outcome: outcomeOf(stop),
    exitCode: exitCodeOf(stop),
    reason: when ? `${stop.detail} ${when}` : stop.detail,
    cause: "refused",
    next: "give-up",
    stop,
  };
}

export function failedBy(error: unknown): Setback {
  return { outcome: "failed", exitCode: EXIT.error, reason: errorMessage(error), cause: "fault", next: "give-up" };
}

export function blocked(reason: string): Setback {
  return { outcome: "blocked", exitCode: EXIT.failed, reason, cause: "fault", next: "give-up" };
}

/** `what` names the step in the reason: "the agent", "setup". */
export function judgeStep(result: StepResult, what: string, log?: string): Verdict {
  const { started, exitCode, stop, error, survivors } = result;
  // A retry must not run beside what is left of the last attempt.
  const next = started && survivors.length === 0 ? "retry" : "give-up";
  if (stop && !started) return { ...stopped(stop, `(before ${what})`), log };
  if (stop) {
    const endsTask = !ATTEMPT_STOPS.includes(stop.reason);
    return { ...stopped(stop, `(during ${what})`), cause: "cut-short", next: endsTask ? "give-up" : next, log };
  }
  if (exitCode === 0 || result.overstayed) return COMPLETED;
  const reason = error ? (started ? `${what}: ${error}` : error) : `${what} exited with ${exitCode}`;
  return { outcome: "failed", exitCode, reason, cause: error === undefined ? "exit" : "fault", next, log };
}
