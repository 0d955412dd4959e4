import type { Attempt } from "./attempt";
import type { Verdict } from "./verdict";

export interface Work extends Verdict {
  /** The next attempt differs in kind, as with another vendor, so it is no retry and needs no back-off. */
  startsOver?: boolean;
}

/** The middle step of a task: an agent, or a plain command. */
export interface Worker {
  /** The file that holds the latest final answer. */
  answer?: string;
  work(attempt: Attempt, lastFailure?: Verdict): Promise<Work>;
}
