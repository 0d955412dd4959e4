import type { Stop } from "../../journal/stops";
import type { Session } from "../../session/session";
import type { Attempt } from "./attempt";
import type { Failure, Verdict } from "./verdict";

export interface Work extends Verdict {
  /** The next attempt differs in kind, as with another vendor, so it is no retry and needs no back-off. */
  startsOver?: boolean;
}

/** The middle step of a task: an agent, or a plain command. */
export interface Worker {
  /** The file that holds the latest final answer. */
  answer?: string;
  /** Why the next attempt would not be admitted, so that no worktree, setup or back-off is spent on it. */
  foreseeRefusal?(session: Session): Stop | undefined;
  work(attempt: Attempt, lastFailure?: Failure): Promise<Work>;
}
