import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { readHead, readLog, sizeOf } from "../../session/logs";
import { PIECE_BYTES, type ToHomeOf } from "../link/to-home";

/** What a stopped job still sends of each log. A slow link must not hold up a stop. */
const BYTES_AFTER_STOP = 2 ** 20;
const GAP_FILE_BYTES = 64;

interface Progress {
  position: number;
  /** The text of the log's `.gap` file, as home has it. native/keeper/bounded_log.h describes that file. */
  gap: string;
}

/** Copies a task's logs home as they grow, at the pace of the link. The files are the buffer, so memory stays flat. */
export class LogSender {
  isHurried = false;
  readonly #progress = new Map<string, Progress>();
  readonly #buffer = Buffer.allocUnsafe(PIECE_BYTES);
  #latest: Promise<void> = Promise.resolve();
  #isBusy = false;

  constructor(
    readonly folder: string,
    readonly task: string,
    readonly send: (message: ToHomeOf<"log">) => Promise<void>,
  ) {}

  /** How home knows a file of the task's. */
  nameOf(path: string | undefined): string | undefined {
    const name = basename(path ?? "");
    return name.startsWith(`${this.task}.`) ? name.slice(this.task.length + 1) : undefined;
  }

  /** Starts a round, unless one is under way. */
  nudge(): void {
    if (!this.#isBusy) void this.flush();
  }

  /** Resolves when all that the logs hold now has been sent. */
  flush(): Promise<void> {
    this.#latest = this.#latest.then(async () => {
      this.#isBusy = true;
      // A log that cannot be read must not cost the task its result.
      await this.#sendAll().catch(() => {});
      this.#isBusy = false;
    });
    return this.#latest;
  }

  async #sendAll(): Promise<void> {
    for (const file of readdirSync(this.folder)) {
      const name = this.nameOf(file) ?? "";
      if (/^\d+\..*\.(log|md)$/.test(name)) await this.#sendOne(name, join(this.folder, file));
    }
  }

  async #sendOne(name: string, path: string): Promise<void> {
    const progress = this.#progress.get(name) ?? { position: 0, gap: "" };
    this.#progress.set(name, progress);
    // A log that is flooded has no end, so one round sends no more than the log held at its start.
    for (let pieces = Math.ceil(sizeOf(path) / PIECE_BYTES) + 2; pieces > 0; pieces--) {
      const message = this.#readPiece(name, path, progress);
      if (!message) return;
      await this.send(message);
    }
  }

  #readPiece(name: string, path: string, progress: Progress): ToHomeOf<"log"> | undefined {
    const gapText = readGap(path);
    const [start = 0, end = 0, dropped = 0] = gapText.split(" ").map(Number);
    const hasMoved = gapText !== "" && gapText !== progress.gap;
    if (hasMoved && progress.position >= start) {
      Object.assign(progress, { position: start, gap: gapText });
      return { type: "log", name, data: "", gap: [start, end, dropped] };
    }
    const left = (hasMoved ? start : sizeOf(path)) - progress.position;
    if (left <= 0) return undefined;
    if (this.isHurried && left > BYTES_AFTER_STOP) {
      progress.position += left - BYTES_AFTER_STOP;
      const notice = `\n[oma: ${left - BYTES_AFTER_STOP} bytes were not sent, because the task was stopped]\n`;
      return { type: "log", name, data: btoa(notice) };
    }
    const length = readLog(path, this.#buffer.subarray(0, left), progress.position);
    // Bytes that were read while the keeper dropped the middle may be from anywhere.
    const kept = readGap(path) === gapText ? length : 0;
    progress.position += kept;
    return { type: "log", name, data: this.#buffer.toString("base64", 0, kept) };
  }
}

function readGap(log: string): string {
  return readHead(`${log}.gap`, GAP_FILE_BYTES);
}
