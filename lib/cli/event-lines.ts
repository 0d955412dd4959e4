import { formatDuration } from "../config/time";
import type { JournalEvent } from "../journal/events";
import type { SessionState } from "../journal/state";
import type { Session } from "../session/session";
import { describeProcesses } from "./messages";

/** What a user should hear of even from a command that is otherwise silent. */
export function describeIncident(event: JournalEvent): string | undefined {
  if (event.type === "backoff")
    return `${event.reason}; trying again${event.ms ? ` in ${formatDuration(event.ms)}` : ""}`;
  if (event.type === "wait") return `waiting: ${event.reason}`;
  if (event.type === "remote-phase")
    return event.detail && `${event.phase === "queued" ? "queued: " : ""}${event.detail}`;
  if (event.type !== "end") return undefined;
  const notes = [
    event.leftovers && `stopped what was left running, ${describeProcesses(event.leftovers)}`,
    event.spared && `spared ${describeProcesses(event.spared)}`,
  ];
  return notes.filter(Boolean).join("; ") || undefined;
}

export function taskOf(event: JournalEvent, { trees }: SessionState): string | undefined {
  return "task" in event ? event.task : "tree" in event ? trees.get(event.tree)?.start.task : undefined;
}

/** The event's task, if it is one of this command's own. */
export function ownTaskOf(event: JournalEvent, { state, ownerId }: Session): string | undefined {
  const id = taskOf(event, state);
  return state.tasks.get(id ?? "")?.owner === ownerId ? id : undefined;
}
