import { truncateSync } from "node:fs";
import { OmaError } from "../../errors";
import { createLogFile, statLog } from "../../session/logs";
import { type Attempt, fileOf } from "../../tasks/run/attempt";
import type { ToHomeOf } from "../link/to-home";

/** `2.verify-3.log`, after the task's id. No part but the first starts with a digit, so no other task has such a file. */
const LOG_NAME = /^([1-9]\d*)\.([a-z][a-z\d-]*)((?:\.[a-z]+)*\.(?:log|md))$/;
const MAX_FILES_PER_ATTEMPT = 200;

/** Writes what a job sends of its logs, only to the files of its own attempts, and only up to their bound. */
export class LogInbox {
  readonly #attempts = new Map<number, Attempt>();
  /** The paths at home without their endings, by the job's attempt and stem. */
  readonly #stems = new Map<string, string>();
  readonly #sizes = new Map<string, number>();

  constructor(readonly maxBytes: number) {}

  allow(attempt: Attempt): void {
    this.#attempts.set(attempt.number, attempt);
  }

  /** Where the log that a job names lies at home. Makes the file, as a local step does before it starts. */
  locate(name: string): string {
    const [, number, stem = "", ending = ""] = LOG_NAME.exec(name) ?? [];
    const attempt = this.#attempts.get(Number(number));
    if (!attempt) throw new OmaError(`the job named a log that is not its own: ${JSON.stringify(name)}`);
    const path = this.#pathOf(attempt, stem) + ending;
    if (this.#sizes.has(path)) return path;
    if (this.#sizes.size >= MAX_FILES_PER_ATTEMPT * this.#attempts.size)
      throw new OmaError("the job named too many logs");
    createLogFile(path);
    this.#sizes.set(path, 0);
    return path;
  }

  write({ name, data, gap }: ToHomeOf<"log">): void {
    const path = this.locate(name);
    let size = this.#sizes.get(path) ?? 0;
    if (gap) {
      // The log has lost its middle on the host. This follows the keeper's order, on which readers of the log rely.
      size = Math.min(size, gap[0]);
      // Appending nothing replaces a link that somebody has put in the log's place.
      createLogFile(path, "", "a");
      truncateSync(path, size);
      createLogFile(`${path}.gap`, `${gap.join(" ")}\n`);
    }
    const piece = Buffer.from(data, "base64").subarray(0, Math.max(0, this.maxBytes - size));
    createLogFile(path, piece, "a");
    this.#sizes.set(path, size + piece.length);
  }

  /** An attempt that a usage limit has refunded is made again under its number, and must not write over its old log. */
  #pathOf(attempt: Attempt, stem: string): string {
    const wanted = fileOf(attempt, stem);
    let path = this.#stems.get(wanted) ?? wanted;
    for (let copy = 2; !this.#stems.has(wanted) && statLog(`${path}.log`); copy++) path = `${wanted}-${copy}`;
    this.#stems.set(wanted, path);
    return path;
  }
}
