import type { TaskSpec } from "../../journal/task-spec";
import { readTail } from "../../session/logs";
import type { Attempt } from "./attempt";
import { type Setback, stopped, type Verdict } from "./verdict";

const COMPARED_BYTES = 16 * 1024;
/** Times of day and durations, which differ between two runs that fail in the same way. */
const TIMINGS = /\d+(:\d\d)+|\d+[.,]\d+|\d+ ?(?:[mµun]?s|sec|seconds?)\b/g;

/** Ends an agent's task when two attempts in a row change no file and fail the same way: a third would only cost. */
export class StallWatch {
  readonly #isWatching: boolean;
  #changedNothing = false;
  #lastFruitlessFailure?: string;

  constructor({ run, retries = 0, untilPass = false }: TaskSpec) {
    this.#isWatching = run === undefined && (untilPass || retries > 1);
  }

  /** Runs the agent. Only its own changes count, because checks write files too. */
  async around({ session, cwd, scope }: Attempt, work: () => Promise<Verdict>): Promise<Verdict> {
    if (!this.#isWatching) return work();
    const { glance } = await import("../git/fingerprint");
    const look = (): Promise<string | undefined> => glance(session.site.variables, cwd, scope);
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
    const detail = "two attempts in a row changed no file and failed the same way";
    return { ...stopped({ reason: "stalled", detail }, `(${verdict.reason})`), cause: verdict.cause, log: verdict.log };
  }
}

function signatureOf({ reason, log }: Setback): string {
  return `${reason}\n${readTail(log, COMPARED_BYTES)}`.replace(TIMINGS, "");
}
