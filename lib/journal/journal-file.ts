import {
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { OmaError } from "../errors";
import { apply } from "./fold";
import { LineReader } from "./line-reader";
import { findFault, type JournalRecord } from "./records";
import { emptyState, type SessionState } from "./state";
import { PRIVATE_FILE } from "./store/locations";

export const FORMAT_VERSION = 1;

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
  onEvent?: (event: JournalRecord) => void;
  readonly #reader: LineReader;
  #lineNumber = 0;
  #size = 0;
  #damage?: OmaError;

  constructor(
    readonly path: string,
    readonly access: Access,
  ) {
    this.fd = openSync(path, FLAGS[access], PRIVATE_FILE);
    this.inode = fstatSync(this.fd).ino;
    this.#reader = new LineReader(this);
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  get endsInTornLine(): boolean {
    return this.#size > this.#reader.position;
  }

  /** Folds the lines that are new, and says whether there were any. A torn last line is left out. */
  read(size = fstatSync(this.fd).size): boolean {
    if (this.#damage) throw this.#damage;
    if (size < this.#reader.position) throw this.damaged("it was cut short");
    if (size === this.#reader.position) {
      this.#size = size;
      return false;
    }
    const linesBefore = this.#lineNumber;
    // Not on to the end of the file: what follows a torn line there may be the rest of the line that replaced it.
    while (this.#reader.position < size) {
      const lines = this.#reader.read();
      if (!lines) break;
      for (const line of lines) this.#readLine(line);
    }
    this.#size = this.#reader.position;
    this.#reader.forgetUnfinished();
    return this.#lineNumber > linesBefore;
  }

  /** Call it under the lock, after `read`. */
  append(events: JournalRecord[]): void {
    const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    const size = this.#write(bytes);
    // A command that gave up on a frozen holder writes without the lock, and then the file knows the order.
    if (size !== this.#reader.position + bytes.length) {
      this.read(size);
      return;
    }
    this.#reader.position = this.#size = size;
    this.#lineNumber += events.length;
    for (const event of events) this.#apply(event);
  }

  /** Of those read so far. A line that this file has twice and `other` once counts once. */
  linesMissingFrom(other: JournalFile): string[] {
    const counts = new Map<string, number>();
    for (const line of other.#lines()) counts.set(line, (counts.get(line) ?? 0) + 1);
    return this.#lines().filter((line) => {
      const count = counts.get(line) ?? 0;
      counts.set(line, count - 1);
      return count <= 0;
    });
  }

  /** Call it under the lock, after `read`. */
  appendLines(lines: string[]): void {
    this.read(this.#write(Buffer.from(`${lines.join("\n")}\n`)));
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

  #lines(): string[] {
    const bytes = Buffer.allocUnsafe(this.#reader.position);
    return bytes
      .toString("utf8", 0, readSync(this.fd, bytes, 0, bytes.length, 0))
      .split("\n")
      .slice(0, -1);
  }

  /** All or nothing. Returns the file's new size. */
  #write(bytes: Buffer): number {
    // A writer that did not wait for the lock may have completed or replaced the torn line since it was seen.
    if (this.endsInTornLine) this.read();
    if (this.endsInTornLine) this.#dropTornLine();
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
    let event: JournalRecord;
    try {
      event = JSON.parse(text);
    } catch {
      throw this.damaged("not JSON", this.#lineNumber);
    }
    if (event?.type === "session" && event.version > FORMAT_VERSION) {
      this.#damage = new OmaError(`${this.path}: written by a newer oma (format ${event.version}); upgrade oma`);
      throw this.#damage;
    }
    const fault = findFault(event) ?? (this.state.header || event.type === "session" ? undefined : "no session record");
    if (fault) throw this.damaged(fault, this.#lineNumber);
    this.#apply(event);
  }

  #apply(event: JournalRecord): void {
    apply(this.state, event);
    this.onEvent?.(event);
  }
}
