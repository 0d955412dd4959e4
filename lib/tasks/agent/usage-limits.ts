// What a vendor's usage limit means for a task: go on, wait, or stop.
import { formatDuration, formatInstant } from "../../config/time";
import type { UsageLimit } from "../../journal/spend";
import type { Stop } from "../../journal/stops";
import type { Session } from "../../session/session";
import type { AgentFailure, UsageWindow } from "../../vendors/interpreter";

const LONGEST_WAIT_WITHOUT_DEADLINE_MS = 24 * 3_600_000;
/** For a reset that has passed by this machine's clock, but not yet by the vendor's. */
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 5 * 60_000;

/** When a task that must be done by `deadline` can go on. Nothing if the limit cannot be waited out. */
export function endOfWait({ resetsAt }: UsageLimit, now: number, deadline: number): number | undefined {
  const latest = Number.isFinite(deadline) ? deadline : now + LONGEST_WAIT_WITHOUT_DEADLINE_MS;
  return resetsAt !== undefined && resetsAt < latest ? resetsAt : undefined;
}

export function stopFor({ detail, resetsAt }: UsageLimit, now: number): Stop {
  const reset =
    resetsAt === undefined
      ? "it names no reset time"
      : `it resets at ${formatInstant(resetsAt)}, in ${formatDuration(resetsAt - now)}`;
  return { reason: "usage-limit", detail: `${detail}; ${reset}` };
}

/** `repeats` counts the limits that this task has just met in a row, with no work in between. */
export function recordRefusal(
  session: Session,
  vendor: string,
  { failure, windows, repeats }: { failure: AgentFailure; windows: UsageWindow[]; repeats: number },
): void {
  // A window's reset is exact, whereas a message may give only the minute, in a time zone that oma must guess.
  const ofFullWindows = windows.filter(({ percent }) => percent >= 100).map((full) => full.resetsAt);
  const resets = ofFullWindows.length > 0 ? ofFullWindows : [failure.resetsAt ?? []].flat();
  const [now, reset] = [session.clock.now(), Math.max(...resets)];
  const pauseMs = reset > now && repeats <= 1 ? 0 : Math.min(FIRST_PAUSE_MS * 2 ** (repeats - 1), LONGEST_PAUSE_MS);
  const resetsAt = resets.length > 0 ? Math.ceil(Math.max(now + pauseMs, reset)) : undefined;
  session.quotas.recordLimit({ vendor, cause: "refused", detail: `${vendor} has reached its usage limit`, resetsAt });
}

/** Holds the vendor back if its windows have reached `usage_percent`. Returns the stop for an agent that is running. */
export function enforceShare(session: Session, vendor: string, windows: UsageWindow[]): Stop | undefined {
  const now = session.clock.now();
  const allowed = session.quotas.lowest("usagePercent") ?? Infinity;
  const reached = windows.filter(({ percent, resetsAt }) => percent >= allowed && resetsAt > now);
  const hold = session.quotas.findHold(vendor, now);
  if (hold) return hold.cause === "share" || reached.length > 0 ? stopFor(hold, now) : undefined;
  const [last] = reached.sort((a, b) => b.resetsAt - a.resetsAt);
  if (!last) return undefined;
  const detail = `${vendor} has used ${last.percent}% of its window, and quota_cap.usage_percent is ${allowed}`;
  const limit = { vendor, cause: "share", detail, resetsAt: Math.ceil(last.resetsAt) } as const;
  session.quotas.recordLimit(limit);
  return stopFor({ ...limit, type: "limit", at: now }, now);
}
