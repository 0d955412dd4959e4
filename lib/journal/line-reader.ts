import { readSync } from "node:fs";

const NEWLINE = 0x0a;
const chunk = Buffer.allocUnsafeSlow(256 * 1024);

/** Reads the complete lines of a growing file, a piece at a time. */
export class LineReader {
  /** How far the file has been read. */
  position = 0;
  #pieces: Buffer[] = [];
  #unfinishedBytes = 0;

  /** A line longer than `maxLineBytes` is skipped without being held in memory. */
  constructor(
    readonly file: { readonly fd: number },
    readonly maxLineBytes = Infinity,
  ) {}

  /** Nothing at the end of the file. */
  read(): string[] | undefined {
    const count = readSync(this.file.fd, chunk, 0, chunk.length, this.position);
    if (count === 0) return undefined;
    this.position += count;
    const bytes = chunk.subarray(0, count);
    const first = bytes.indexOf(NEWLINE);
    if (first < 0) {
      this.#hold(bytes);
      return [];
    }
    const last = bytes.lastIndexOf(NEWLINE);
    this.#hold(bytes.subarray(0, first));
    const lines = this.takeUnfinished().concat(last > first ? bytes.toString("utf8", first + 1, last).split("\n") : []);
    this.#hold(bytes.subarray(last + 1));
    return lines;
  }

  /** The last line, for a file that has ended without a newline. */
  takeUnfinished(): string[] {
    const lines = this.#unfinishedBytes > this.maxLineBytes ? [] : [Buffer.concat(this.#pieces).toString()];
    this.#pieces = [];
    this.#unfinishedBytes = 0;
    return lines;
  }

  /** Steps back to the end of the last complete line, for a file whose torn end may be replaced. */
  forgetUnfinished(): void {
    this.position -= this.#unfinishedBytes;
    this.#pieces = [];
    this.#unfinishedBytes = 0;
  }

  #hold(bytes: Buffer): void {
    this.#unfinishedBytes += bytes.length;
    if (this.#unfinishedBytes > this.maxLineBytes) this.#pieces = [];
    else if (bytes.length > 0) this.#pieces.push(Buffer.from(bytes));
  }
}
