import { existsSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, errorMessage, OmaError } from "../errors";
import { tryLock, unlock } from "../process/file-lock";
import { type Access, JournalFile } from "./journal-file";
import type { JournalRecord } from "./records";
import type { SessionState } from "./state";
import { createFolder, JOURNAL, LOGS } from "./store/locations";

export function isReadOnlyError(error: unknown): boolean {
  return ["EROFS", "EACCES", "EPERM"].includes(errorCode(error) ?? "");
}

/** A session's journal by its path, whichever file is there by now. */
export class Journal {
  readonly path: string;
  /** Called for each event that is new to this process. */
  readonly listeners = new Set<(event: JournalRecord) => void>();
  /** Called once the folder has been replaced. */
  onReplaced?: () => void;
  #file: JournalFile;

  /** With `create`, the journal is also written back if something deletes it. */
  constructor(
    readonly folder: string,
    readonly access: Access,
  ) {
    this.path = join(folder, JOURNAL);
    this.#file = this.#open();
    this.#listenTo(this.#file);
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

  get state(): SessionState {
    return this.#file.state;
  }

  /** As of the last look. Without the lock, that may be a long record that is still being written. */
  get endsInTornLine(): boolean {
    return this.#file.endsInTornLine;
  }

  /** Needs no lock, and never waits. */
  refresh(): void {
    if (this.#readIfInPlace() || !this.tryLock()) return;
    this.unlock();
  }

  /** If it succeeds, `state` is up to date. */
  tryLock(): boolean {
    const file = this.#file;
    if (!tryLock(file.fd, this.access === "read" ? "shared" : "exclusive")) return false;
    let locked = false;
    try {
      locked = this.#readIfInPlace() || this.#moveToFileAtPath();
      return locked;
    } catch (error) {
      // The folder is still being deleted.
      if (errorCode(error) === "ENOENT") return false;
      throw error;
    } finally {
      if (!locked) unlock(file.fd);
    }
  }

  unlock(): void {
    unlock(this.#file.fd);
  }

  /** Under the lock: reads what commands have written that took its holder for frozen. True if there was any. */
  readLatecomers(): boolean {
    return this.#file.read();
  }

  /** Call it under the lock. */
  append(events: JournalRecord[]): void {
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

  /** Under the lock: true for a journal that was only just made. One that lost its first line is no fresh budget. */
  isNew(): boolean {
    if (this.state.header) return false;
    if (this.#file.isEmpty && !existsSync(join(this.folder, LOGS))) return true;
    throw this.#file.damaged("its first record is missing");
  }

  /** Comes after the first record, so that its presence shows that there was one. */
  createLogFolder(): void {
    createFolder(join(this.folder, LOGS));
  }

  /** The same after a deletion. It cannot wait, so the journal is written back even if another holds the old file's lock. */
  restoreLogFolder(): void {
    if (!this.#readIfInPlace() && this.#moveToFileAtPath()) this.unlock();
    this.createLogFolder();
  }

  sync(): void {
    this.#file.sync();
  }

  close(): void {
    this.#file.close();
  }

  #open(): JournalFile {
    if (this.access === "create" && createFolder(this.folder)) hideFromGit(dirname(this.folder));
    return new JournalFile(this.path, this.access);
  }

  #listenTo(file: JournalFile): void {
    file.onEvent = (event) => {
      for (const listener of this.listeners) listener(event);
    };
  }

  #readIfInPlace(): boolean {
    const atPath = statSync(this.path, { throwIfNoEntry: false });
    const inPlace = atPath?.ino === this.#file.inode;
    this.#file.read(inPlace ? atPath.size : undefined);
    return inPlace || (!atPath && this.access !== "create");
  }

  /** The old file is still open, so the lines that the new one lacks can be copied. */
  #moveToFileAtPath(): boolean {
    const old = this.#file;
    const next = this.#open();
    try {
      if (!tryLock(next.fd, "exclusive")) return false;
      next.read();
      const missing = old.linesMissingFrom(next);
      if (missing.length > 0) {
        if (this.access === "read") return true;
        next.appendLines(missing);
        next.sync();
        this.createLogFolder();
      }
      this.#file = next;
    } finally {
      (this.#file === next ? old : next).close();
    }
    this.#listenTo(next);
    this.onReplaced?.();
    return true;
  }
}

function hideFromGit(store: string): void {
  const path = join(store, ".gitignore");
  try {
    // An empty one is what a full disk has left.
    if (!statSync(path, { throwIfNoEntry: false })?.size) writeFileSync(path, "*\n");
  } catch {
    // Whatever the cause, the journal meets it next, and names it.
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
