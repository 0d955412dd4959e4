import type { Stop } from "../../journal/stops";
import type { Attempt } from "../run/attempt";
import type { Slots } from "../run/slots";

/** The wait goes by the session's clock, in steps, since one long timer would stand still while the machine sleeps. */
const STEP_MS = 2000;

/** Waits for a usage limit to reset, or until a cap or an earlier deadline makes that futile. Returns the stop, if any. */
export async function waitForReset(
  attempt: Attempt,
  { until, reason }: { until: number; reason: string },
  isFutile: () => boolean,
  slots?: Slots,
): Promise<Stop | undefined> {
  const { session, spec, scope } = attempt;
  const left = (): number => until - session.clock.now();
  refund(attempt);
  session.ledger.record({ type: "wait", skippable: true, task: spec.id, until, reason });
  const sleep = async (): Promise<void> => {
    while (!scope.check() && left() > 0 && !isFutile()) await scope.sleep(Math.min(left(), STEP_MS));
  };
  // In a shared workspace, `concurrency` is all that keeps the next task out of this one's half-done files.
  await (slots && spec.isolated ? slots.lend(spec.id, scope, sleep) : sleep());
  return scope.check();
}

/** An attempt that a usage limit has ended, or held up, does not count. It does again if its agent starts anew. */
export function refund({ session, spec, number }: Attempt): void {
  session.ledger.record({ type: "refund", task: spec.id, attempt: number });
}
