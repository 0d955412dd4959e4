import { formatDuration } from "../config/time";
import type { EventOf, JournalEvent } from "../journal/events";
import type { Stop } from "../journal/stops";
import type { Session } from "../session/session";
import { describeIncident, ownTaskOf } from "./event-lines";
import type { LiveView, Subject } from "./live/live-view";
import { canDrawOn, isInForeground } from "./live/terminal";
import { STDERR, say } from "./output";

/** Shows on stderr what this command's tasks are doing, until the returned function is called. */
export function showProgress(session: Session): () => void {
  const canDraw = canDrawOn(STDERR);
  let live: LiveView | undefined;
  let isOver = false;
  let stoppedAt = 0;
  if (canDraw) {
    void import("./live/live-view").then(({ LiveView }) => {
      if (!isOver)
        live = new LiveView(
          STDERR,
          subjectOf(session, () => stoppedAt),
        );
    });
  }
  const isLive = (): boolean => canDraw && !live?.isClosed && isInForeground();

  const listener = (event: JournalEvent): void => {
    const task = ownTaskOf(event, session);
    if (!task) return;
    const progress = describeProgress(event);
    const line = describeIncident(event) ?? (progress && !isLive() ? progress : undefined);
    if (line) say(`[${task}] ${line}`);
  };
  const { listeners } = session.journal;
  listeners.add(listener);
  const stopListening = session.scope.onStop((stop) => {
    stoppedAt = session.clock.now();
    if (isLive()) live?.redraw();
    else if (session.state.openTrees.size > 0) say(describeStop(session, stop, session.trees.graceMs));
  });
  return () => {
    isOver = true;
    listeners.delete(listener);
    stopListening();
    live?.close();
  };
}

export function describeProgress(event: JournalEvent): string | undefined {
  if (event.type === "finish") return event.outcome;
  return event.type === "start" && event.step !== "git" ? describeStep(event) : undefined;
}

/** `attempt 2: claude`. */
export function describeStep({ attempt, vendor, step }: EventOf<"start">): string {
  return attempt === undefined ? step : `attempt ${attempt}: ${vendor ?? step}`;
}

function subjectOf(session: Session, stoppedAt: () => number): Subject {
  const { scope, trees, journal } = session;
  return {
    journal,
    shows: (task) => task.owner === session.ownerId,
    now: () => session.clock.now(),
    deadline: () => scope.deadline,
    stopping() {
      if (!scope.stop) return undefined;
      const graceMs = session.trees.skipsGrace ? 0 : stoppedAt() + trees.graceMs - session.clock.now();
      if (graceMs <= 0) return [`stopping: ${scope.stop.detail}; killing what is left`, "stopping: killing"];
      const brief = `stopping; Ctrl-C skips the grace (${formatDuration(graceMs)})`;
      return [describeStop(session, scope.stop, graceMs), brief, "stopping; Ctrl-C kills"];
    },
  };
}

function describeStop({ isNested }: Session, { detail }: Stop, graceMs: number): string {
  if (isNested || graceMs === 0) return `stopping: ${detail}`;
  return `stopping: ${detail}; Ctrl-C now skips the grace (${formatDuration(graceMs)})`;
}
