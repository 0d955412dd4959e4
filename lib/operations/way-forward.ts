// What to type in order to go on. Every line given here must work as it stands.
import { basename } from "node:path";
import { formatInstant } from "../config/time";
import { OmaError } from "../errors";
import type { Deadline } from "../journal/events";
import type { SessionState } from "../journal/state";
import { closure } from "../session/admission";
import type { Session } from "../session/session";
import type { SessionView } from "../session/view";
import { Refusal } from "../tasks/run/assignment";

const SUGGESTED_SECONDS = 1800;

/** The command that goes on with a session's unfinished tasks. */
export function resumeLine({ folder, state, closure: stop }: SessionView): string {
  const id = basename(folder);
  return stop !== undefined || state.capped !== undefined ? freshBudgetLine(id, state) : `oma agent resume ${id}`;
}

function freshBudgetLine(id: string, { header, deadline, movedTo }: SessionState): string {
  if (movedTo !== undefined) return `oma agent resume ${movedTo}`;
  const [, stem = id, round = "1"] = /^(.*)-r(\d+)$/.exec(id) ?? [];
  const seconds = header && deadline ? Math.max(1, Math.round((deadline.time - header.at) / 1000)) : SUGGESTED_SECONDS;
  return `oma agent resume ${id} --as ${stem}-r${Number(round) + 1} --timeout-seconds ${seconds}`;
}

/** A nested command has a deadline of its own, and cannot start a new budget. */
export function explainRefusal(
  refusal: Refusal,
  { state, isNested }: Session,
  ownDeadline: Deadline | undefined,
): OmaError {
  return isNested ? withDeadline(refusal, ownDeadline) : withWayForward(refusal, state);
}

/** The refusal that admission would give, for an operation that has only looked so far. */
export function refuseIfClosed({ folder, closure: stop, state }: SessionView): void {
  if (state.needsUpgrade) throw new OmaError(state.needsUpgrade);
  if (stop) throw withWayForward(new Refusal(basename(folder), stop), state);
}

function withWayForward(refusal: Refusal, state: SessionState): OmaError {
  const { message, exitCode } = withDeadline(refusal, state.deadline);
  const canGoOn = closure(state, Date.now()) && state.tasks.size > 0;
  const hint = canGoOn ? `\nTo go on with a new budget: ${freshBudgetLine(refusal.sessionId, state)}` : "";
  return new OmaError(message + hint, exitCode);
}

function withDeadline(refusal: Refusal, deadline: Deadline | undefined): OmaError {
  if (refusal.stop.reason !== "timeout" || !deadline) return refusal;
  return new OmaError(
    `${refusal.message} (${formatInstant(deadline.time)}, from ${deadline.source})`,
    refusal.exitCode,
  );
}
