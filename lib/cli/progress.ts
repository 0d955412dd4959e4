import type { JournalEvent } from "../session/events";
import type { Session } from "../session/session";
import { describeIncident, ownTaskOf } from "./event-lines";
import { say } from "./output";

/** Shows on stderr what this command's tasks are doing, until the returned function is called. */
export function showProgress(session: Session): () => void {
  const listener = (event: JournalEvent): void => {
    const task = ownTaskOf(event, session);
    const line = task && (describeIncident(event) ?? describeProgress(event));
    if (line) say(`[${task}] ${line}`);
  };
  const { listeners } = session.parts.journal;
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function describeProgress(event: JournalEvent): string | undefined {
  if (event.type === "finish") return event.outcome;
  if (event.type !== "start" || event.step === "git") return undefined;
  return `attempt ${event.attempt}: ${event.vendor ?? event.step}`;
}
