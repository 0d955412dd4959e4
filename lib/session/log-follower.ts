import { Follower } from "../journal/follower";
import { readHead, readLog, sizeOf } from "./logs";

const GAP_FILE_BYTES = 64;

/** Where a bounded log has lost its middle: a notice lies from `start` to `end`, in place of `dropped` bytes. */
interface Gap {
  start: number;
  end: number;
  dropped: number;
}

const NO_GAP: Gap = { start: 0, end: 0, dropped: 0 };

/**
 * Follows a log by its path, and holds no descriptor. `position` counts all that the command has written, so it stays
 * true when the keeper drops the log's middle. A follower that has missed something gets the notice in its place.
 */
export class LogFollower extends Follower {
  #gap = NO_GAP;

  constructor(
    readonly path: string,
    maxLineBytes?: number,
  ) {
    super(maxLineBytes);
  }

  /** The position at which the log ends now. */
  measure(): number {
    const { start, end, dropped } = this.#readGap() ?? this.#gap;
    return Math.max(0, sizeOf(this.path) - end) + start + dropped;
  }

  /** The keeper changes the gap's file before it writes moved bytes, so a read is good if the gap is the same after it. */
  protected fetch(buffer: Buffer): number {
    for (;;) {
      const { count, next } = this.#readAround(this.#gap, buffer);
      const gap = this.#readGap();
      if (!gap) return 0;
      if (gap.dropped === this.#gap.dropped) {
        this.position = next;
        return count;
      }
      this.#gap = gap;
    }
  }

  #readAround({ start, end, dropped }: Gap, buffer: Buffer): { count: number; next: number } {
    const { path, position } = this;
    const afterGap = start + dropped;
    if (position < start || position >= afterGap) {
      const count =
        position < start
          ? readLog(path, buffer.subarray(0, start - position), position)
          : readLog(path, buffer, end + position - afterGap);
      return { count, next: position + count };
    }
    // The notice begins a line only for a reader that comes from the gap's start.
    const lead = position === start ? 0 : buffer.write("\n");
    const count = readLog(path, buffer.subarray(lead, lead + end - start), start);
    return count === end - start ? { count: lead + count, next: afterGap } : { count: 0, next: position };
  }

  /** Nothing while the keeper is replacing an earlier gap. native/keeper/bounded_log.h describes the file. */
  #readGap(): Gap | undefined {
    const fields = /^(\d+) (\d+) (\d+)\n$/.exec(readHead(`${this.path}.gap`, GAP_FILE_BYTES));
    if (!fields) return this.#gap === NO_GAP ? NO_GAP : undefined;
    return { start: Number(fields[1]), end: Number(fields[2]), dropped: Number(fields[3]) };
  }
}
