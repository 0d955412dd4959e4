import type { WriteStream } from "node:tty";
import stringWidth from "string-width";
import { beforeNextOutput, drained, isBroken, STDOUT, send } from "../output";
import { isInForeground } from "./terminal";

export interface Size {
  columns: number;
  rows: number;
}

const FALLBACK_SIZE: Size = { columns: 80, rows: 24 };
/** Hold the display, hide the cursor, and clip a line that the terminal measures as wider than we do. */
const BEGIN_FRAME = "\x1b[?2026h\x1b[?25l\x1b[?7l";
const END_FRAME = "\x1b[?7h\x1b[?25h\x1b[?2026l";
const CLEAR_LINE = "\x1b[2K";
const UP = "\x1b[A";

/**
 * The last lines of a terminal, drawn again and again. Between frames the terminal is in its usual modes, with the
 * cursor on a fresh line, so that even a killed oma leaves nothing to restore.
 */
export class Screen {
  /** Only for its size: a write through it would block. */
  readonly #stream: WriteStream;
  #shown: string[] = [];
  #shownAtColumns = 0;
  #isWriting = false;

  /** `onDisturbed` asks for a new frame. */
  constructor(
    readonly fd: number,
    readonly onDisturbed: () => void,
  ) {
    this.#stream = fd === STDOUT ? process.stdout : process.stderr;
    // A terminal that has hung up has no size.
    this.#stream.on("resize", onDisturbed).on("error", () => {});
    process.on("SIGCONT", this.#forget);
  }

  /** Does nothing while the last frame is still on its way, so that a stalled terminal piles nothing up. */
  draw(render: (size: Size) => string[]): void {
    if (this.#isWriting || isBroken(this.fd) || !isInForeground()) return;
    // A job in the background is not told of a resize.
    if (this.#shown.length === 0) process.emit("SIGWINCH");
    const { columns, rows } = this.#size();
    const lines = render({ columns: columns - 1, rows: rows - 1 });
    if (lines.join("\n") === this.#shown.join("\n")) return;

    beforeNextOutput(undefined);
    send(this.fd, BEGIN_FRAME + this.#erasure() + lines.map((line) => `${line}\r\n`).join("") + END_FRAME);
    this.#shown = lines;
    this.#shownAtColumns = columns;
    beforeNextOutput(() => {
      this.#erase();
      this.onDisturbed();
    });
    this.#isWriting = true;
    void drained().then(() => {
      this.#isWriting = false;
    });
  }

  close(): void {
    this.#stream.off("resize", this.onDisturbed);
    process.off("SIGCONT", this.#forget);
    beforeNextOutput(undefined);
    this.#erase();
  }

  /** After Ctrl-Z, the shell has written below the frame. */
  readonly #forget = (): void => {
    this.#shown = [];
  };

  #size(): Size {
    return { columns: this.#stream.columns || FALLBACK_SIZE.columns, rows: this.#stream.rows || FALLBACK_SIZE.rows };
  }

  #erase(): void {
    if (this.#shown.length > 0) send(this.fd, this.#erasure());
    this.#shown = [];
  }

  #erasure(): string {
    const { columns } = this.#size();
    // When a window narrows, xterm cuts its lines, and the others wrap them.
    const isWrapped = columns < this.#shownAtColumns && !process.env.XTERM_VERSION;
    const heightOf = (line: string): number => (isWrapped ? Math.max(1, Math.ceil(stringWidth(line) / columns)) : 1);
    const height = this.#shown.reduce((sum, line) => sum + heightOf(line), 0);
    return `\r${CLEAR_LINE}${(UP + CLEAR_LINE).repeat(height)}`;
  }
}
