import { resolve } from "node:path";
import { formatDuration } from "../../config/time";
import type { TreeRecord } from "../../journal/trees";
import { statLog, stderrLogOf } from "../../session/logs";
import { type Entry, StepLog } from "../logs/step-log";
import { oneLine } from "../plain-text";

/** For one task in one frame, however much it has written. */
const STREAM_BYTES = 32 * 1024;
const PLAIN_BYTES = 2048;
const MAX_LENGTH = 400;
const QUIET_MS = 30_000;

/** The last thing that a running step has said or done. */
export class Activity {
  readonly #log: StepLog;
  readonly #paths: string[];
  #latest = "";
  readonly #unfinishedLine = { output: "", stderr: "" };

  constructor(
    folder: string,
    readonly tree: TreeRecord,
  ) {
    this.#log = new StepLog(folder, tree.start);
    const path = resolve(folder, tree.start.log ?? "");
    this.#paths = [path, stderrLogOf(path)];
  }

  describe(now: number): string {
    const lastBytes = this.#log.isPlain ? PLAIN_BYTES : STREAM_BYTES;
    const entries = [...this.#log.entries({ isOver: false, lastBytes })].flat();
    const gists = entries.map((entry) => ({ ...entry, text: this.#gistOf(entry) })).filter(({ text }) => text.trim());
    const latest = gists.findLast(({ type }) => type !== "stderr") ?? gists.at(-1);
    if (latest) this.#latest = oneLine(latest.text.slice(0, MAX_LENGTH));

    const writtenAt = this.#paths.map((path) => statLog(path)?.mtimeMs ?? 0);
    const quietMs = now - Math.max(this.tree.start.at, ...writtenAt);
    return quietMs < QUIET_MS ? this.#latest : `(quiet for ${formatDuration(quietMs)}) ${this.#latest}`.trimEnd();
  }

  #gistOf({ type, text }: Entry): string {
    if (type !== "output" && type !== "stderr") return type === "tool-output" ? "" : text;
    const joined = (this.#unfinishedLine[type] + text).slice(-PLAIN_BYTES);
    this.#unfinishedLine[type] = joined.slice(joined.lastIndexOf("\n") + 1);
    // A last line of escape codes alone says nothing.
    const lines = joined.split(/[\r\n]/);
    return lines.findLast((line) => oneLine(line) !== "") ?? "";
  }
}
