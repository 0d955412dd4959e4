import type { Stop } from "../journal/stops";
import { Scope } from "./scope";
import type { Session } from "./session";

const BOOKKEEPING_MS = 3000;

/**
 * A scope for oma's own bookkeeping, which is the one kind of work that may start after a stop. It ends for the same
 * reason as `work`, but `ms` later, or at once on a second Ctrl-C. If `work` has stopped already, `ms` count from now.
 */
export function bookkeepingScope(session: Session, work: Scope, ms: number = BOOKKEEPING_MS): Scope {
  const { clock, trees } = session;
  const openedAt = clock.now();
  let stoppedAt = Infinity;
  return new Scope(clock, [
    {
      time(): number {
        if (!work.stop) return Math.max(work.deadline, openedAt) + ms;
        stoppedAt = Math.min(stoppedAt, clock.now());
        return trees.skipsGrace ? stoppedAt : stoppedAt + ms;
      },
      get stop(): Stop {
        return work.check() ?? { reason: "timeout", detail: "the time for oma's bookkeeping ran out" };
      },
    },
  ]);
}
