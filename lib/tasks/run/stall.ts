import type { TaskSpec } from "../../journal/task-spec";
import { readTail } from "../../session/logs";
import type { Attempt } from "./attempt";
import { type Setback, stopped, type Verdict } from "./verdict";

const COMPARED_BYTES = 16 * 1024;
/** What differs between two runs that fail in the same way. */
const INCIDENTALS = [
  // Process ids, ports, seeds and addresses.
  /\b(?:pid|node|localhost|127\.0\.0\.1|seed)[ :=]{1,2}\d+|\b0x[\da-f]{6,}/gi,
  // Temporary files.
  /[\\/](?:tmp|temp|var\/folders)[\\/]\S+/gi,
  // Times of day, durations and epoch times.
  /(?<!\d)(?:\d+(?::\d\d)+(?:[.,]\d+)?|\d+[.,]\d+|\d+ ?(?:[mµun]?s|sec|seconds?)\b|\d{10,})/g,
];

/** Ends an agent's task when two attempts in a row change no file and fail the same way: a third would only cost. */
export class StallWatch {
  readonly #isWatching: boolean;
  readonly #mayRetryTwice: boolean;
  /** After the checkout and the setup, so that only what attempts write is read. */
  #firstLookAt?: number;
  #changedNothing = false;
  #lastFruitlessFailure?: string;

  constructor({ run, retries = 0, untilPass = false, checks = [] }: TaskSpec) {
    this.#mayRetryTwice = untilPass || retries > 1;
    this.#isWatching = run === undefined && (this.#mayRetryTwice || (retries > 0 && checks.length > 0));
  }

  /** Runs the agent. Only its own changes count, because checks write files too. */
  async around({ session, cwd, scope }: Attempt, work: () => Promise<Verdict>): Promise<Verdict> {
    if (!this.#isWatching) return work();
    const { glance } = await import("../git/fingerprint");
    this.#firstLookAt ??= Date.now();
    const look = (): Promise<string | undefined> => glance(session.site.variables, cwd, scope, this.#firstLookAt);
    const before = await look();
    const verdict = await work();
    this.#changedNothing = before !== undefined && before === (await look());
    return verdict;
  }

  judge(verdict: Verdict): Verdict {
    // A vendor's outage repeats itself too, and then passes.
    const isFruitless =
      this.#changedNothing && verdict.outcome !== "completed" && verdict.next === "retry" && verdict.cause !== "fault";
    const failure = isFruitless ? signatureOf(verdict) : undefined;
    const repeats = failure === this.#lastFruitlessFailure;
    this.#lastFruitlessFailure = failure;
    if (!isFruitless || !repeats) return verdict;
    // With no retry left to save, the agent's own exit code says more.
    if (!this.#mayRetryTwice && verdict.cause !== "check") return verdict;
    const detail = "stalled: two attempts in a row changed no file and failed the same way";
    return { ...stopped({ reason: "stalled", detail }, `(${verdict.reason})`), cause: verdict.cause, log: verdict.log };
  }
}

function signatureOf({ reason, log }: Setback): string {
  const output = `${reason}\n${readTail(log, COMPARED_BYTES)}`;
  return INCIDENTALS.reduce((text, pattern) => text.replace(pattern, ""), output);
}
