import {
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { OmaError } from "../errors";
import { type EventOf, FORMAT_VERSION, type JournalEvent, readRecord } from "./events";
import { apply } from "./fold";
import { LineReader } from "./line-reader";
import { emptyState, type SessionState } from "./state";
import { PRIVATE_FILE } from "./store/locations";
import { followMoves, type Move } from "./store/moves";

export type Access = "read" | "append" | "create";

const FLAGS: Record<Access, number> = {
  read: constants.O_RDONLY,
  append: constants.O_RDWR | constants.O_APPEND,
  create: constants.O_RDWR | constants.O_APPEND | constants.O_CREAT,
};

/** One open journal file, and the state folded from it so far. */
export class JournalFile {
  readonly fd: number;
  readonly inode: number;
  readonly state: SessionState = emptyState();
  readonly listeners = new Set<(event: JournalEvent) => void>();
  readonly #reader: LineReader;
  #lineNumber = 0;
  #size = 0;
  #damage?: OmaError;

  constructor(
    readonly path: string,
    readonly access: Access,
    readonly moves: Move[] = [],
  ) {
    this.fd = openSync(path, FLAGS[access], PRIVATE_FILE);
    this.inode = fstatSync(this.fd).ino;
    this.#reader = new LineReader(this);
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  /** Folds the lines that are new. A torn last line is left out. */
  read(size = fstatSync(this.fd).size): void {
    if (this.#damage) throw this.#damage;
    if (size < this.#reader.position) throw this.damaged("it was cut short");
    if (size === this.#reader.position) {
      this.#size = size;
      return;
    }
    // Not on to the end of the file: what follows a torn line there may be the rest of the line that replaced it.
    while (this.#reader.position < size) {
      const lines = this.#reader.read();
      if (!lines) break;
      for (const line of lines) this.#readLine(line);
    }
    this.#size = this.#reader.position;
    this.#reader.forgetUnfinished();
  }

  /** Call it under the lock, after `read`. */
  append(events: JournalEvent[]): void {
    const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    const size = this.#write(bytes);
    // Release 0.1.0 appends without the lock when it takes the holder for frozen, and then the file knows the order.
    if (size !== this.#reader.position + bytes.length) {
      this.read(size);
      return;
    }
    this.#reader.position = this.#size = size;
    this.#lineNumber += events.length;
    for (const event of events) this.take(event);
  }

  /** Folds an event, wherever it was read. */
  take(event: JournalEvent): void {
    apply(this.state, event);
    for (const listener of this.listeners) listener(event);
  }

  sync(): void {
    fdatasyncSync(this.fd);
  }

  close(): void {
    closeSync(this.fd);
  }

  damaged(cause: string, line?: number): OmaError {
    const place = line === undefined ? this.path : `${this.path}:${line}`;
    this.#damage = new OmaError(`${place}: the journal is damaged: ${cause}. Mend it, or use a new session id`);
    return this.#damage;
  }

  /** All or nothing. Returns the file's new size. */
  #write(bytes: Buffer): number {
    if (this.#size > this.#reader.position) this.#dropTornLine();
    let written = 0;
    try {
      while (written < bytes.length) written += writeSync(this.fd, bytes, written);
    } catch (error) {
      if (written > 0) this.#dropTornLine();
      throw error;
    }
    return fstatSync(this.fd).size;
  }

  #dropTornLine(): void {
    // Windows lets no descriptor that appends cut its file.
    if (process.platform === "win32") truncateSync(this.path, this.#reader.position);
    else ftruncateSync(this.fd, this.#reader.position);
    this.#size = this.#reader.position;
  }

  #readLine(line: string): void {
    this.#lineNumber++;
    const text = line.trim();
    if (text === "") return;
    let value: Partial<EventOf<"session">> | null;
    try {
      value = JSON.parse(text);
    } catch {
      throw this.damaged("not JSON", this.#lineNumber);
    }
    if (value?.type === "session" && Number(value.version) > FORMAT_VERSION) {
      this.#damage = new OmaError(`${this.path}: written by a newer oma (format ${value.version}); upgrade oma`);
      throw this.#damage;
    }
    const reading = readRecord(value);
    if (reading.kind === "damage") throw this.damaged(reading.cause, this.#lineNumber);
    if (!this.state.header && value?.type !== "session") throw this.damaged("no session record", this.#lineNumber);
    if (reading.kind === "event") this.take(followMoves(reading.event, this.moves));
    else if (!reading.isSkippable) {
      this.state.needsUpgrade ??= `${this.path}:${this.#lineNumber}: a newer oma wrote a "${reading.type}" record; upgrade oma`;
    }
  }
}
