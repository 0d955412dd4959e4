import { EXIT } from "../errors";
import { restoreDocumentedPath } from "../journal/store/locations";
import { keepingAwake } from "../process/awake";
import { type OpenRequest, openSession, sessionNameOf } from "../session/open";
import type { Session } from "../session/session";
import { Refusal } from "../tasks/run/assignment";
import type { Observer } from "./observer";

export interface OperationEnding {
  /** Absent if the work was handed to another process. */
  exitCode?: number;
}

/** The frame of every operation that starts work: join the session, do `work`, stop what lingers, and leave. */
export async function supervise<Result extends OperationEnding>(
  request: OpenRequest,
  observer: Observer,
  work: (session: Session) => Promise<Result>,
): Promise<Result & { session: Session }> {
  const { session, notice, deadline } = await openSession(request);
  const onLeave = observer.onJoin?.(session);
  if (notice && !session.scope.stop) observer.notice(notice);
  let exitCode: number | undefined;
  try {
    const result = await keepingAwake(request.site.variables, () => work(session));
    await session.stopLingering();
    await session.ledger.flush();
    exitCode = result.exitCode === EXIT.ok && hadTrouble(session) ? EXIT.error : result.exitCode;
    return { ...result, exitCode, session };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw (await import("./refusals")).explainRefusal(error, session, deadline);
  } finally {
    await session.leave(exitCode);
    if (sessionNameOf(request) !== undefined || !request.disposable) restoreDocumentedPath(request.site);
    onLeave?.();
  }
}

function hadTrouble({ trees, ledger }: Session): boolean {
  return trees.survivors.length > 0 || ledger.failure !== undefined;
}
