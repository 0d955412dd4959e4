import { errorMessage } from "../errors";
import type { JournalEvent } from "./events";
import { apply } from "./fold";
import type { Journal } from "./journal";
import { LOCK_PATIENCE_MS, lockIsStuck, whileLocked } from "./lock";

/** Writes down what has already happened. Callers never wait for it, and it never throws. */
export class Recorder {
  /** Why events are still unwritten. */
  failure?: string;
  /** How long `flush` waits for the lock, in all. */
  patienceMs = LOCK_PATIENCE_MS;
  #waitingSince?: number;
  #pending: JournalEvent[] = [];
  #isScheduled = false;
  #needsSync = false;

  constructor(readonly journal: Journal) {}

  /** Written by the end of this turn of the event loop, together with whatever else comes in it. */
  record(event: JournalEvent): void {
    if (this.journal.access === "read") return;
    this.#pending.push(event);
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      void this.flush();
    });
  }

  /** Call it under the lock. Writes what is pending, so that `state` is whole, and then `events`. Throws on failure. */
  append(events: JournalEvent[] = []): void {
    const all = [...this.#pending, ...events];
    if (all.length === 0) return;
    const earlier = this.#pending;
    this.#pending = [];
    try {
      this.journal.append(all);
    } catch (error) {
      this.#pending = [...earlier, ...this.#pending];
      throw error;
    }
    this.failure = undefined;
    this.#waitingSince = undefined;
    this.#needsSync ||= all.some(({ type }) => type === "stop");
  }

  /** At once if the lock is free. What cannot be written stays pending, for the next try. */
  async flush(): Promise<void> {
    if (this.#pending.length === 0) return;
    const giveUp = (): boolean => {
      this.#waitingSince ??= performance.now();
      return this.#pending.length === 0 || performance.now() - this.#waitingSince > this.patienceMs;
    };
    try {
      const done = await whileLocked([this.journal], () => this.append(), giveUp);
      if (!done && this.#pending.length > 0) throw lockIsStuck(this.journal);
    } catch (error) {
      this.failure = errorMessage(error);
    }
  }

  /** Not part of `flush`, because stopping the trees must not wait for the disk. */
  syncIfStopped(): void {
    if (!this.#needsSync) return;
    this.#needsSync = false;
    try {
      this.journal.sync();
    } catch (error) {
      this.failure = `cannot sync ${this.journal.path}: ${errorMessage(error)}`;
    }
  }

  /** What could not be written still belongs in this command's own summary. */
  abandonPending(): void {
    for (const event of this.#pending.splice(0)) apply(this.journal.state, event);
  }
}
