import { appendFileSync, truncateSync } from "node:fs";
import { OmaError } from "../../errors";
import { attemptFile, createLogFile, sizeOf } from "../../session/logs";
import type { Attempt } from "../../tasks/run/attempt";
import type { ToHomeOf } from "../link/to-home";

/** `2.verify-3.log`, after the task's id. No part but the first starts with a digit, so no other task has such a file. */
const LOG_NAME = /^([1-9]\d*)\.((?:[a-z][a-z\d-]*\.)+(?:log|md))$/;
const MAX_FILES_PER_ATTEMPT = 200;

/** Writes what a job sends of its logs, only to the files of its own attempts, and only up to their bound. */
export class LogInbox {
  readonly #attempts = new Map<number, Attempt>();
  readonly #sizes = new Map<string, number>();

  constructor(readonly maxBytes: number) {}

  allow(attempt: Attempt): void {
    this.#attempts.set(attempt.number, attempt);
  }

  /** Where the log that a job names lies at home. Makes the file, as a local step does before it starts. */
  locate(name: string): string {
    const [, number, file = ""] = LOG_NAME.exec(name) ?? [];
    const attempt = this.#attempts.get(Number(number));
    if (!attempt) throw new OmaError(`the job named a log that is not its own: ${JSON.stringify(name)}`);
    const path = attemptFile(attempt.session.folder, attempt.spec.id, attempt.number, file);
    if (this.#sizes.has(path)) return path;
    if (this.#sizes.size >= MAX_FILES_PER_ATTEMPT * this.#attempts.size)
      throw new OmaError("the job named too many logs");
    createLogFile(path, "", "a");
    this.#sizes.set(path, sizeOf(path));
    return path;
  }

  write({ name, data, gap }: ToHomeOf<"log">): void {
    const path = this.locate(name);
    let size = this.#sizes.get(path) ?? 0;
    if (gap) {
      // The log has lost its middle on the host. This follows the keeper's order, on which readers of the log rely.
      size = Math.min(size, gap[0]);
      truncateSync(path, size);
      createLogFile(`${path}.gap`, `${gap.join(" ")}\n`);
    }
    const piece = Buffer.from(data, "base64").subarray(0, Math.max(0, this.maxBytes - size));
    appendFileSync(path, piece);
    this.#sizes.set(path, size + piece.length);
  }
}
