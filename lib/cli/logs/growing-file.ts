import { closeSync, openSync, readSync } from "node:fs";
import { errorCode } from "../../errors";
import { sizeOf } from "../../session/logs";

const NEWLINE = 0x0a;
const PIECE_BYTES = 64 * 1024;

export interface Piece {
  bytes: Buffer;
  /** It begins in the middle of a line. */
  isRest: boolean;
}

/** Reads a log in pieces that end where a line does. It holds nothing between calls, not even the file. */
export class GrowingFile {
  #position = 0;
  #size = 0;
  #isMidLine = false;

  /** A line longer than `maxLineBytes` comes in several pieces. */
  constructor(
    readonly path: string,
    readonly maxLineBytes = PIECE_BYTES,
  ) {}

  /** Fixes how far `pieces` goes, so that a flood cannot keep the reader here. True if the file has grown. */
  measure(): boolean {
    const earlier = this.#size;
    this.#size = sizeOf(this.path);
    return this.#size > earlier;
  }

  skipToLast(bytes: number): void {
    if (this.#size - this.#position <= bytes) return;
    this.#position = this.#size - bytes;
    this.#isMidLine = true;
  }

  *pieces({ unfinishedLine }: { unfinishedLine: boolean }): Generator<Piece> {
    while (this.#position < this.#size) {
      let bytes = this.#read(PIECE_BYTES);
      const isInLongLine = (): boolean => !bytes.includes(NEWLINE) && this.#position + bytes.length < this.#size;
      for (let limit = PIECE_BYTES; limit < this.maxLineBytes && !this.#isMidLine && isInLongLine(); ) {
        limit = Math.min(limit * 4, this.maxLineBytes);
        bytes = this.#read(limit);
      }
      const end = bytes.lastIndexOf(NEWLINE) + 1 || (unfinishedLine || isInLongLine() ? bytes.length : 0);
      if (end === 0) return;
      const isRest = this.#isMidLine;
      this.#position += end;
      this.#isMidLine = bytes[end - 1] !== NEWLINE;
      yield { bytes: bytes.subarray(0, end), isRest };
    }
  }

  #read(limit: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.min(limit, this.#size - this.#position));
    let fd: number | undefined;
    try {
      fd = openSync(this.path, "r");
      return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, this.#position));
    } catch (error) {
      // An agent's `git clean` may take it at any moment.
      if (errorCode(error) === "ENOENT") return Buffer.alloc(0);
      throw error;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
