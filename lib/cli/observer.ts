import type { Observer } from "../operations/observer";
import { adoptOrphans } from "../process/orphans";
import type { Session } from "../session/session";
import { describeProcesses } from "./messages";
import { allowBlockingWrites, say } from "./output";
import { handleSignals, type SignalDiversion } from "./signals";

/** Ties an operation to this process: its signals, its orphans and its stderr. */
export const cliObserver: Observer = { notice: say, onJoin };

export function onJoin(session: Session, divert?: SignalDiversion): () => void {
  adoptOrphans();
  const releaseSignals = handleSignals(session, divert);
  return () => {
    const { survivors } = session.trees;
    if (survivors.length > 0) say(`could not stop ${describeProcesses(survivors)}; see "oma cleanup"`);
    if (session.ledger.failure) say(session.ledger.failure);
    releaseSignals();
    allowBlockingWrites();
  };
}
