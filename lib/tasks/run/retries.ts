import { LIMITS } from "../../config/limits";
import type { Attempt } from "./attempt";
import type { Performer } from "./performer";
import { type Failure, stopped, type Verdict } from "./verdict";

const DEFAULT_BACKOFF_MS = 500;
const LONGEST_DOUBLED_BACKOFF_MS = 30_000;

/** What earlier commands mean for a task that is resumed. */
export interface History {
  /** In all, the earlier commands' included. */
  maxAttempts?: number;
  lastFailure?: Failure;
}

/** Attempt > back-off > attempt, until one completes or no more may follow. */
export async function runAttempts(
  performer: Performer,
  task: Omit<Attempt, "number">,
  history: History = {},
): Promise<Verdict> {
  const { session, spec, scope } = task;
  const allowedRetries = spec.untilPass ? LIMITS.retries : (spec.retries ?? 0);
  let { maxAttempts = Infinity, lastFailure } = history;
  let retries = 0;
  for (let number = (session.state.tasks.get(spec.id)?.attempts ?? 0) + 1; ; number++) {
    const verdict = await performer.perform({ ...task, number }, lastFailure);
    if (verdict.outcome === "completed") return verdict;
    const { reason, log, cause, next } = verdict;
    if (next === "start-over") {
      session.ledger.record({ type: "backoff", task: spec.id, ms: 0, reason });
      continue;
    }
    if (next === "give-up" || retries >= allowedRetries || number >= maxAttempts) return verdict;

    if (cause !== "setup") lastFailure = verdict;
    const refusal = performer.foreseeRefusal();
    if (!refusal) {
      const ms = backoffMs(spec.backoffMs ?? DEFAULT_BACKOFF_MS, retries++);
      session.ledger.record({ type: "backoff", task: spec.id, ms, reason });
      await scope.sleep(ms);
    }
    const stop = scope.check() ?? refusal;
    if (stop)
      return { ...stopped(stop, `(before a retry; ${reason})`), log, cause: cause === "check" ? cause : "refused" };
  }
}

export function backoffMs(firstMs: number, earlierRetries: number): number {
  return Math.max(firstMs, Math.min(firstMs * 2 ** earlierRetries, LONGEST_DOUBLED_BACKOFF_MS));
}
