import { formatDuration, formatInstant } from "../../config/time";
import type { TaskSpec } from "../../journal/task-spec";
import type { Scope } from "../../session/scope";
import type { Attempt } from "../run/attempt";

const SHARE_LEFT_AT_WARNING = 0.1;
const MAX_NOTICE_MS = 5 * 60_000;

const ADVICE =
  "Wrap up now: start nothing new, leave the files in a working state, and give your final answer, with what is left to do.";

export interface Warning {
  cause: "time" | "cap";
  text: string;
}

/** Why a running agent should wrap up by now. */
export function dueWarnings({ session, spec }: Attempt, { deadline }: Scope, vendor: string): Warning[] {
  if (spec.warnMs === 0) return [];
  const warnings: Warning[] = [];
  const now = session.clock.now();
  const joinedAt = session.state.owners.get(session.ownerId)?.join.at ?? now;
  if (deadline - now <= noticeMs(spec, session.scope.deadline - joinedAt)) {
    const time = `at most ${formatDuration(deadline - now)} is left, and at ${formatInstant(deadline)} you will be stopped`;
    warnings.push({ cause: "time", text: `From oma, which supervises this task: ${time}. ${ADVICE}` });
  }
  if (session.quotas.shareUsed(vendor) >= 1 - SHARE_LEFT_AT_WARNING) {
    const cap = "nine tenths of the spending cap are used, and at the cap you will be stopped";
    warnings.push({ cause: "cap", text: `From oma, which supervises this task: ${cap}. ${ADVICE}` });
  }
  return warnings;
}

/** How long before its end an agent is warned: by default a tenth of the tightest of its budgets. */
function noticeMs(spec: TaskSpec, sessionBudgetMs: number): number {
  const { warnMs, timeoutMs = Infinity, attemptTimeoutMs = Infinity } = spec;
  const budgetMs = Math.min(sessionBudgetMs, timeoutMs, attemptTimeoutMs);
  return warnMs ?? Math.min(budgetMs * SHARE_LEFT_AT_WARNING, MAX_NOTICE_MS);
}
