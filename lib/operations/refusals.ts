// Why a session takes no new work, in words.
import { basename } from "node:path";
import type { CallSite } from "../config/call-site";
import { formatInstant } from "../config/time";
import { OmaError } from "../errors";
import type { Deadline } from "../journal/events";
import type { Session } from "../session/session";
import { SessionView } from "../session/view";
import { Refusal } from "../tasks/run/assignment";
import { describeWayForward } from "./way-forward";

/** A nested command has a deadline of its own, and cannot start a new budget. */
export function explainRefusal(refusal: Refusal, session: Session, ownDeadline: Deadline | undefined): OmaError {
  const { folder, state, site, isNested, clock } = session;
  return isNested
    ? withDeadline(refusal, ownDeadline)
    : withWayForward(refusal, new SessionView(folder, state, clock.now()), site);
}

/** The refusal that admission would give, for an operation that has only looked so far. */
export function refuseIfClosed(view: SessionView, site: CallSite): void {
  if (view.state.needsUpgrade) throw new OmaError(view.state.needsUpgrade);
  if (view.closure) throw withWayForward(new Refusal(basename(view.folder), view.closure), view, site);
}

function withWayForward(refusal: Refusal, view: SessionView, site: CallSite): OmaError {
  const { message, exitCode } = withDeadline(refusal, view.state.deadline);
  const wayForward = view.closure && describeWayForward(view, site);
  return new OmaError(wayForward ? `${message}\n${wayForward}` : message, exitCode);
}

function withDeadline(refusal: Refusal, deadline: Deadline | undefined): OmaError {
  if (refusal.stop.reason !== "timeout" || !deadline) return refusal;
  return new OmaError(
    `${refusal.message} (${formatInstant(deadline.time)}, from ${deadline.source})`,
    refusal.exitCode,
  );
}
