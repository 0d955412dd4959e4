// How long a CLI may stay alive after it has ended a turn.
import type { Interpreter } from "../../vendors/interpreter";
import type { Progress } from "./progress";

const EXIT_MS = 2000;
/** For a CLI that is expected to begin another turn, or to tidy up first. */
const NEXT_TURN_MS = 60_000;
const ENDLESS_JOB_MS = 10_000;
const FINITE_JOB_MS = 3_600_000;
/** The rest of the budget is left for the checks. */
const SHARE_OF_BUDGET = 0.9;

/** `leftMs` is the time from the end of the turn to the agent's deadline. */
export function patienceMs(progress: Progress, { endsByExiting }: Interpreter, leftMs: number): number {
  const { ending, background, isWaking } = progress;
  if (ending?.failure) return endsByExiting ? NEXT_TURN_MS : EXIT_MS;
  const longest = Math.max(
    isWaking || endsByExiting ? NEXT_TURN_MS : EXIT_MS,
    ...background.map(({ isEndless }) => (isEndless ? ENDLESS_JOB_MS : FINITE_JOB_MS)),
  );
  return Math.min(longest, leftMs * SHARE_OF_BUDGET);
}
