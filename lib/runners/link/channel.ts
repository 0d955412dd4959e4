import type { Readable, Writable } from "node:stream";
import { formatDuration } from "../../config/time";
import { errorMessage, OmaError } from "../../errors";

/** Starts every message, because a login script or an engine may print lines of its own on the same stream. */
export const PREFIX = "oma:";
const PINGS_PER_SILENCE = 6;
const NEWLINE = 10;

/** The other side is gone, silent, or not speaking the protocol. */
export class LinkBroken extends OmaError {}

interface Ends<Incoming> {
  input: Readable;
  output: Writable;
  maxLineBytes: number;
  /** Throws for what is no message. */
  parse(value: unknown): Incoming;
}

/** Messages as lines of JSON, which every engine passes on unchanged and at once. Each side reads at its own pace. */
export class Channel<Incoming, Outgoing> {
  readonly #ends: Ends<Incoming>;
  #lines: Buffer[] = [];
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #broken?: LinkBroken;
  #wakeReader?: () => void;
  #waitingWriters: (() => void)[] = [];
  #silentTicks = 0;
  #ticker?: NodeJS.Timeout;
  #sendsPings = false;

  constructor(ends: Ends<Incoming>) {
    this.#ends = ends;
    ends.input.on("data", (piece: Buffer) => this.#take(piece));
    for (const event of ["end", "close", "error"]) ends.input.on(event, () => this.break("the link was closed"));
    for (const event of ["drain", "close", "error"]) ends.output.on(event, () => this.#wakeWriters());
  }

  get isBroken(): boolean {
    return this.#broken !== undefined;
  }

  /** Ticks are counted, not time, so that a side that was itself suspended does not blame the other. */
  breakAfterSilence(silenceMs: number): void {
    this.#ticker = setInterval(() => {
      if (this.#sendsPings && !this.#ends.output.writableNeedDrain) this.#ends.output.write("\n");
      // While this side is not reading, it cannot tell.
      if (!this.#ends.input.isPaused() && ++this.#silentTicks > PINGS_PER_SILENCE) {
        this.break(`the link was silent for ${formatDuration(silenceMs)}`);
      }
    }, silenceMs / PINGS_PER_SILENCE).unref();
  }

  /** A ping is an empty line. */
  startPinging(): void {
    this.#sendsPings = true;
  }

  /** Throws `LinkBroken`, but only after every message that came before the break. */
  async receive(): Promise<Incoming> {
    for (;;) {
      const line = this.#lines.shift();
      if (this.#lines.length === 0) this.#ends.input.resume();
      if (line) return this.#parse(line);
      if (this.#broken) throw this.#broken;
      await new Promise<void>((wake) => {
        this.#wakeReader = wake;
      });
    }
  }

  /** Resolves when there is room for more. A break is reported by `receive`. */
  async send(message: Outgoing): Promise<void> {
    const { output } = this.#ends;
    if (this.#broken || !output.writable || output.write(`${PREFIX}${JSON.stringify(message)}\n`)) return;
    await new Promise<void>((wake) => this.#waitingWriters.push(wake));
  }

  /** What still arrives is dropped, so that the other side is not held up in its stop. */
  break(why: string): void {
    this.#broken ??= new LinkBroken(why);
    clearInterval(this.#ticker);
    this.#ends.input.resume();
    this.#wakeReader?.();
    this.#wakeWriters();
  }

  #take(piece: Buffer): void {
    if (this.#broken) return;
    this.#silentTicks = 0;
    let start = 0;
    for (let end = piece.indexOf(NEWLINE); end >= 0; start = end + 1, end = piece.indexOf(NEWLINE, start)) {
      const line = Buffer.concat([...this.#unfinished.splice(0), piece.subarray(start, end)]);
      this.#unfinishedBytes = 0;
      if (line.toString("latin1", 0, PREFIX.length) === PREFIX) this.#lines.push(line);
    }
    this.#unfinished.push(piece.subarray(start));
    this.#unfinishedBytes += piece.length - start;
    if (this.#unfinishedBytes > this.#ends.maxLineBytes) this.break("a message on the link was too long");
    if (this.#lines.length === 0 || this.#broken) return;
    this.#ends.input.pause();
    this.#wakeReader?.();
  }

  #parse(line: Buffer): Incoming {
    try {
      return this.#ends.parse(JSON.parse(line.toString("utf8", PREFIX.length)));
    } catch (error) {
      this.#lines = [];
      this.break(`a message on the link was not valid: ${errorMessage(error)}`);
      throw this.#broken;
    }
  }

  #wakeWriters(): void {
    for (const wake of this.#waitingWriters.splice(0)) wake();
  }
}
