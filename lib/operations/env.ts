import { formatInstant } from "../config/time";
import { EXIT, OmaError } from "../errors";
import { exitCodeOf, type Stop } from "../journal/stops";
import { findSessionFolder } from "../journal/store/locations";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import type { Observer } from "./observer";
import { supervise } from "./supervise";

export interface SharedBudget {
  session: Session;
  /** Given for a closed session too: `eval` ignores an exit code, and no variable would mean no limit. */
  variables: Record<string, string>;
  stop?: Stop;
  exitCode: number;
}

/** A session's deadline as variables. A request that brings a budget opens the session if it is new. */
export function shareBudget(request: OpenRequest & { id: string }, observer: Observer): Promise<SharedBudget> {
  const folder = bringsBudget(request) ? undefined : findSessionFolder(request.site, request.id);
  return supervise({ ...request, folder }, observer, async (session) => {
    const stop = session.poll();
    const variables = { OMA_SESSION_ID: session.id, OMA_EXECUTION_DEADLINE: formatInstant(endOf(session)) };
    return { variables, stop, exitCode: stop ? exitCodeOf(stop) : EXIT.ok };
  });
}

function bringsBudget({ timeout, deadline, site: { config, variables } }: OpenRequest): boolean {
  const inherited = variables.OMA_EXECUTION_DEADLINE || undefined;
  return (timeout ?? deadline ?? config.timeoutSeconds ?? config.deadline ?? inherited) !== undefined;
}

function endOf({ id, scope, state, clock }: Session): number {
  if (scope.stop) return Math.min(scope.deadline, state.stop?.at ?? clock.now());
  if (Number.isFinite(scope.deadline)) return scope.deadline;
  throw new OmaError(`session ${id} has no deadline to share; give it one with --timeout or --deadline`);
}
