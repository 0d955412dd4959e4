import { EXIT, errorMessage } from "../../errors";
import type { Outcome } from "../../journal/records";
import { exitCodeOf, outcomeOf, type Stop } from "../../journal/stops";
import type { StepResult } from "../../session/step";

/** How a step, an attempt or a task ended. */
export interface Verdict {
  outcome: Outcome;
  exitCode: number;
  reason?: string;
  stop?: Stop;
  /** The stop came after the step had started. */
  wasUnderWay?: boolean;
  /** Whether another attempt might end differently. */
  retriable?: boolean;
  /** Nothing went wrong but that the command exited with a code other than 0. */
  isOwnFailure?: boolean;
  /** The output that explains a failure. */
  log?: string;
  /** That output is a check's. */
  isFromCheck?: boolean;
}

/** What the next attempt is told of the last. */
export type Failure = Pick<Verdict, "reason" | "log">;

export const COMPLETED: Verdict = { outcome: "completed", exitCode: EXIT.ok };

export function stopped(stop: Stop, when?: string): Verdict {
  return {
    outcome: outcomeOf(stop),
    exitCode: exitCodeOf(stop),
    reason: when ? `${stop.detail} ${when}` : stop.detail,
    stop,
    retriable: stop.reason === "idle" || stop.reason === "memory",
  };
}

export function failedBy(error: unknown): Verdict {
  return { outcome: "failed", exitCode: EXIT.error, reason: errorMessage(error) };
}

export function blocked(reason: string): Verdict {
  return { outcome: "blocked", exitCode: EXIT.failed, reason };
}

/** `what` names the step in the reason: "the agent", "setup". */
export function judgeStep(result: StepResult, what: string, log?: string): Verdict {
  const { started, exitCode, stop, error, survivors } = result;
  // A retry must not run beside what is left of the last attempt.
  const retriable = started && survivors.length === 0;
  if (stop) {
    const verdict = stopped(stop, `(${started ? "during" : "before"} ${what})`);
    return { ...verdict, retriable: verdict.retriable && retriable, wasUnderWay: started, log };
  }
  if (exitCode === 0 || result.overstayed) return COMPLETED;
  const reason = error ? (started ? `${what}: ${error}` : error) : `${what} exited with ${exitCode}`;
  return { outcome: "failed", exitCode, reason, retriable, log, isOwnFailure: error === undefined };
}
