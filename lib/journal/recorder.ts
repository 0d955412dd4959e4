import { errorMessage } from "../errors";
import { apply } from "./fold";
import type { Journal } from "./journal";
import { BRIEF_PATIENCE_MS, evenIfLockIsStuck } from "./lock";
import type { JournalRecord } from "./records";

/** Writes down what has already happened. Callers never wait for it, and it never throws. */
export class Recorder {
  /** Why events are still unwritten. */
  failure?: string;
  #pending: JournalRecord[] = [];
  #isScheduled = false;
  #needsSync = false;

  constructor(readonly journal: Journal) {}

  /** Written by the end of this turn of the event loop, together with whatever else comes in it. */
  record(event: JournalRecord): void {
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
  append(events: JournalRecord[] = []): void {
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
    this.#needsSync ||= all.some(({ type }) => type === "stop");
  }

  /** At once if the lock is free. */
  async flush(): Promise<void> {
    try {
      if (this.#pending.length > 0) await evenIfLockIsStuck(this.journal, () => this.append(), BRIEF_PATIENCE_MS);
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
