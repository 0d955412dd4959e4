import { EventEmitter, on } from "node:events";
import { resolve } from "node:path";
import { formatInstant } from "../config/time";
import type { JournalEvent } from "../journal/events";
import type { Session } from "../session/session";
import type { SessionEvent } from "./types";

const KEEP_ALIVE_MS = 3_600_000;

/** Hands a session's events to any number of readers. */
export class EventFeed {
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  #hasEnded = false;

  constructor(session: Session) {
    session.journal.listeners.add((event) => {
      const told = this.#emitter.listenerCount("event") > 0 ? translate(event, session) : undefined;
      if (told) this.#emitter.emit("event", told);
    });
  }

  /** From now on. Events wait for a slow reader. */
  read(): AsyncIterableIterator<SessionEvent> {
    const emitted = on(this.#emitter, "event", { close: ["end"] });
    if (this.#hasEnded) this.end();
    return {
      async next() {
        // Another process's events come by the heartbeat, which would not keep this process alive for them.
        const keepAlive = setInterval(() => {}, KEEP_ALIVE_MS);
        const { done, value } = await emitted.next().finally(() => clearInterval(keepAlive));
        return done ? { done, value: undefined } : { done: false, value: value[0] };
      },
      async return() {
        await emitted.return?.();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  end(): void {
    this.#hasEnded = true;
    this.#emitter.emit("end");
  }
}

function translate(event: JournalEvent, { state, folder }: Session): SessionEvent | undefined {
  const at = formatInstant(event.at);
  switch (event.type) {
    case "start": {
      const { task, step, attempt, vendor, log } = event;
      return { type: "step-started", at, task, step, attempt, vendor, log: log && resolve(folder, log) };
    }
    case "end": {
      const start = state.trees.get(event.tree)?.start;
      const { exitCode, stop: stopReason } = event;
      return (
        start && {
          type: "step-ended",
          at,
          task: start.task,
          step: start.step,
          attempt: start.attempt,
          exitCode,
          stopReason,
        }
      );
    }
    case "usage":
      return { type: "usage", at, task: event.task, vendor: event.vendor, usage: event.usage };
    case "backoff":
      return { type: "retry", at, task: event.task, reason: event.reason, waitSeconds: event.ms / 1000 };
    case "finish":
      return {
        type: "task-ended",
        at,
        task: event.task,
        state: event.outcome,
        reason: event.reason,
        stopReason: event.stop,
      };
    case "deadline":
      return { type: "deadline", at, deadline: formatInstant(event.deadline.time) };
    case "stop":
      // A cancel is both a mark and a record.
      return event === state.stop ? { type: "stopped", at, stopReason: event.reason } : undefined;
    default:
      return undefined;
  }
}
