const NEWLINE = 0x0a;
const NO_BYTES = Buffer.alloc(0);
/** Text of up to twice this size is still among the small objects, which V8 frees soonest. */
const CHUNK_BYTES = 60 * 1024;
const chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
const scratch = Buffer.allocUnsafeSlow(2 * CHUNK_BYTES);

type Joiner = (parts: Buffer[]) => Buffer;

/** The result is good until the next call. A buffer for each piece of a flood would be garbage that V8 is slow to free. */
function joinInScratch(parts: Buffer[]): Buffer {
  if (parts.reduce((sum, { length }) => sum + length, 0) > scratch.length) return Buffer.concat(parts);
  return scratch.subarray(
    0,
    parts.reduce((end, part) => end + part.copy(scratch, end), 0),
  );
}

export interface Piece {
  bytes: Buffer;
  /** The piece begins in the middle of a line. */
  isRest: boolean;
}

/** Reads a growing file a little at a time, in pieces that end where a line does. A subclass says how to reach it. */
export abstract class Follower {
  /** How far the file has been read. */
  position = 0;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #isMidLine = false;

  /** A line longer than `maxLineBytes` is never held in memory: it comes in several pieces, and `read` skips it. */
  constructor(readonly maxLineBytes = Infinity) {}

  /** Fills the start of `buffer` from `position` on, moves `position`, and returns the number of bytes. */
  protected abstract fetch(buffer: Buffer): number;

  /** Nothing at the end of the file. The piece is empty if no line has ended in what was read. */
  readPiece(join: Joiner = Buffer.concat): Piece | undefined {
    const bytes = chunk.subarray(0, this.fetch(chunk));
    if (bytes.length === 0) return undefined;
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end === 0 && !this.#isMidLine && this.#heldBytes + bytes.length <= this.maxLineBytes) {
      this.#hold(bytes);
      return { bytes: NO_BYTES, isRest: false };
    }
    const piece = this.#release(bytes.subarray(0, end || bytes.length), join);
    if (end > 0) this.#hold(bytes.subarray(end));
    return piece;
  }

  /** What has been read of a line that has not ended. */
  takeUnfinishedPiece(): Piece {
    return this.#release(NO_BYTES, Buffer.concat);
  }

  /** Complete lines. Nothing at the end of the file. */
  read(): string[] | undefined {
    const piece = this.readPiece(joinInScratch);
    if (!piece) return undefined;
    const { bytes, isRest } = piece;
    const firstBreak = bytes.indexOf(NEWLINE);
    const start = isRest || firstBreak > this.maxLineBytes ? firstBreak + 1 : 0;
    return firstBreak < 0 || start === bytes.length ? [] : bytes.toString("utf8", start, bytes.length - 1).split("\n");
  }

  /** The last line, for a file that has ended without a newline. */
  takeUnfinished(): string[] {
    const { bytes, isRest } = this.takeUnfinishedPiece();
    return isRest || bytes.length > this.maxLineBytes ? [] : [bytes.toString()];
  }

  /** Steps back to the end of the last complete line, for a file whose torn end may be replaced. */
  forgetUnfinished(): void {
    this.position -= this.#heldBytes;
    this.#forget();
  }

  /** Goes on from `position`, which is taken to be in the middle of a line. */
  skipTo(position: number): void {
    if (position <= this.position) return;
    this.position = position;
    this.#isMidLine = true;
    this.#forget();
  }

  #hold(bytes: Buffer): void {
    if (bytes.length > 0) this.#held.push(Buffer.from(bytes));
    this.#heldBytes += bytes.length;
  }

  #release(more: Buffer, join: Joiner): Piece {
    const piece = { bytes: join([...this.#held, more]), isRest: this.#isMidLine };
    if (piece.bytes.length > 0) this.#isMidLine = piece.bytes.at(-1) !== NEWLINE;
    this.#forget();
    return piece;
  }

  #forget(): void {
    this.#held = [];
    this.#heldBytes = 0;
  }
}
