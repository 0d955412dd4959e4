import type { Stop } from "../../journal/stops";
import type { Session } from "../../session/session";
import type { Attempt } from "./attempt";
import type { Failure, Verdict } from "./verdict";

/** The middle step of an attempt: an agent, or a plain command. */
export interface Worker {
  /** The file that holds the latest final answer. */
  answer?: string;
  /** Why the next attempt would not be admitted, so that no worktree, setup or back-off is spent on it. */
  foreseeRefusal?(session: Session): Stop | undefined;
  work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict>;
}
