import type { Fact, JournalEvent } from "../journal/events";
import { type Journal, journalIsGone } from "../journal/journal";
import { LOCK_PATIENCE_IN_STOP_MS, whileLocked } from "../journal/lock";
import { Recorder } from "../journal/recorder";
import type { SessionState } from "../journal/state";
import type { Clock } from "./clock";

/** The journals that bind one command: its session's, and those of the sessions that enclose it. */
export class Ledger {
  /** The session's own first, and then the nearest ancestor's. */
  readonly journals: Journal[];
  readonly states: SessionState[];
  readonly #own: Recorder;
  readonly #ancestors: Recorder[];
  readonly #all: Recorder[];
  readonly #clock: Clock;

  constructor(own: Journal, ancestors: Journal[], clock: Clock) {
    this.journals = [own, ...ancestors];
    this.states = this.journals.map(({ state }) => state);
    this.#own = new Recorder(own);
    this.#ancestors = ancestors.map((journal) => new Recorder(journal));
    this.#all = [this.#own, ...this.#ancestors];
    this.#clock = clock;
  }

  /** Why part of what happened is missing from the session's journal. */
  get failure(): string | undefined {
    return this.#own.failure;
  }

  /** Throws if a journal is damaged, or is no longer at its path: nothing could then stop or count this command. */
  refresh(upToDate?: Journal): void {
    for (const journal of this.journals) {
      if (journal !== upToDate) journal.refresh();
      if (!journal.isInPlace) throw journalIsGone(journal);
    }
    this.#own.syncIfStopped();
  }

  record(fact: Fact): void {
    this.#own.record({ ...fact, at: this.#clock.now() });
  }

  recordInAncestors(fact: Fact): void {
    for (const recorder of this.#ancestors) recorder.record({ ...fact, at: this.#clock.now() });
  }

  async flush(): Promise<void> {
    await Promise.all(this.#all.map((recorder) => recorder.flush()));
  }

  /** From now on, a frozen holder of a lock is waited for only briefly. */
  hurry(): void {
    for (const recorder of this.#all) recorder.patienceMs = LOCK_PATIENCE_IN_STOP_MS;
  }

  /**
   * Runs `action` under the session's lock, and with `reach: "all"` under the ancestors' locks too. Its `append` writes
   * `own` to the session's journal, and `everywhere` to every locked journal. Gives nothing if `giveUp` says so first.
   */
  transact<Result>(
    reach: "own" | "all",
    action: (append: (own: JournalEvent[], everywhere: JournalEvent[]) => void) => Result,
    giveUp: () => boolean,
  ): Promise<{ result: Result } | undefined> {
    const ancestors = reach === "all" ? this.#ancestors.filter(({ journal }) => journal.access !== "read") : [];
    const append = (own: JournalEvent[], everywhere: JournalEvent[]): void => {
      this.#own.append([...own, ...everywhere]);
      for (const recorder of ancestors) recorder.append(everywhere);
    };
    const journals = [this.#own, ...ancestors].map(({ journal }) => journal);
    return whileLocked(journals, () => action(append), giveUp);
  }

  /** Call it after `flush`. */
  close({ sync }: { sync: boolean }): void {
    if (sync) this.#own.syncIfStopped();
    for (const recorder of this.#all) recorder.abandonPending();
    for (const journal of this.journals) journal.close();
  }
}
