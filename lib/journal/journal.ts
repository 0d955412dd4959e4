import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, errorMessage, OmaError } from "../errors";
import { tryLock, unlock } from "../process/file-lock";
import type { JournalEvent } from "./events";
import { type Access, JournalFile } from "./journal-file";
import type { SessionState } from "./state";
import { describeCopy, provenanceOf } from "./store/deed";
import { isReadOnlyError } from "./store/folders";
import { createFolder, JOURNAL, LOGS, PRIVATE_FILE } from "./store/locations";

/** An empty file beside the journal. Making it takes no lock, so a frozen holder of the lock cannot delay a cancel. */
const CANCEL_MARK = "cancelled";

/** A session's journal. Anybody may read it at any time; only the holder of its lock appends. */
export class Journal {
  readonly path: string;
  readonly state: SessionState;
  /** Called for each event that is new to this process. */
  readonly listeners: Set<(event: JournalEvent) => void>;
  /** Whether the file was still at its path, as of the last `refresh` or `tryLock`. */
  isInPlace = true;
  readonly #file: JournalFile;
  readonly #cancelMark: string;

  constructor(
    readonly folder: string,
    readonly access: Access,
  ) {
    this.path = join(folder, JOURNAL);
    this.#cancelMark = join(folder, CANCEL_MARK);
    if (access === "create") createFolder(folder);
    const { copiedFrom, moves } = provenanceOf(folder);
    if (copiedFrom !== undefined && access !== "read") throw new OmaError(describeCopy(folder, copiedFrom));
    this.#file = new JournalFile(this.path, access, moves);
    this.state = Object.assign(this.#file.state, { copiedFrom });
    this.listeners = this.#file.listeners;
  }

  /** For a session that may well be out of reach for writing, as in a sandbox. */
  static follow(folder: string): Journal {
    try {
      return new Journal(folder, "append");
    } catch (error) {
      if (!isReadOnlyError(error)) throw error;
      return new Journal(folder, "read");
    }
  }

  /** Reads what is new. It needs no lock, and never waits. */
  refresh(): void {
    const atPath = statSync(this.path, { throwIfNoEntry: false });
    this.isInPlace = atPath?.ino === this.#file.inode;
    this.#file.read(this.isInPlace ? atPath?.size : undefined);
    this.readCancelMark();
  }

  readCancelMark(): void {
    const mark = this.state.stop ? undefined : statSync(this.#cancelMark, { throwIfNoEntry: false });
    if (mark) this.#file.take({ type: "stop", at: Math.floor(mark.mtimeMs), reason: "cancelled" });
  }

  /** Closes the session to new work, without the lock. */
  markCancelled(): void {
    try {
      writeFileSync(this.#cancelMark, "", { flag: "wx", mode: PRIVATE_FILE });
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw new OmaError(`cannot write ${this.#cancelMark}: ${errorMessage(error)}`);
    }
  }

  /** If it succeeds, `state` is up to date. */
  tryLock(): boolean {
    if (!tryLock(this.#file.fd, this.access === "read" ? "shared" : "exclusive")) return false;
    try {
      this.refresh();
      return true;
    } catch (error) {
      this.unlock();
      throw error;
    }
  }

  unlock(): void {
    unlock(this.#file.fd);
  }

  /** Call it under the lock. */
  append(events: JournalEvent[]): void {
    if (this.access === "read") throw new OmaError(`cannot write ${this.path}: it is read-only`);
    if (!this.state.header && events.length > 0 && events[0]?.type !== "session") {
      throw new OmaError(`cannot write ${this.path}: the session has not been opened yet`);
    }
    try {
      this.#file.append(events);
    } catch (error) {
      if (error instanceof OmaError) throw error;
      throw new OmaError(`cannot write ${this.path}: ${errorMessage(error)}`);
    }
  }

  /**
   * Call it under the lock. The log folder is made only after the first record, so an empty journal beside a log folder
   * has lost its records, and must not pass for a fresh budget.
   */
  isNew(): boolean {
    if (this.state.header) return false;
    if (this.#file.isEmpty && !existsSync(join(this.folder, LOGS))) return true;
    throw this.#file.damaged("its first record is missing");
  }

  sync(): void {
    this.#file.sync();
  }

  close(): void {
    this.#file.close();
  }
}

/** The state as it is now, for commands that only look. */
export function readSession(folder: string): SessionState {
  const journal = new Journal(folder, "read");
  try {
    journal.refresh();
    // Without the lock, a journal that is being made would look damaged.
    if (!journal.state.header && journal.tryLock()) journal.isNew();
    return journal.state;
  } finally {
    journal.close();
  }
}

export function journalIsGone({ folder }: Journal): OmaError {
  return new OmaError(`the session's folder was deleted or moved: ${folder}`);
}
