import { formatInstant, secondsToMs } from "../config/time";
import type { Deadline } from "../journal/events";

/** The limits of a command line or a library call. Each `source` is the flag or option as the caller spelt it. */
export interface GivenLimits {
  timeout?: { seconds: number; source: string };
  deadline?: Deadline;
}

export interface DeadlineSources {
  now: number;
  /** `now` for a new session. */
  startedAt: number;
  given: GivenLimits;
  config: { timeoutSeconds?: number; deadline?: number };
  inherited?: number;
  stored?: Deadline;
}

export interface Resolution {
  deadline?: Deadline;
  /** Set when a flag loses, or the stored deadline is beaten. */
  notice?: string;
}

/** The earliest wins; on a tie, the stored one. */
export function resolveDeadline({ now, startedAt, given, config, inherited, stored }: DeadlineSources): Resolution {
  const { timeout } = given;
  const fromFlags = earliest([timeout && from(timeout.source, after(now, timeout.seconds)), given.deadline]);
  const deadline = earliest([
    stored,
    from("OMA_EXECUTION_DEADLINE", inherited),
    fromFlags,
    from("session.execution.timeout_seconds", after(startedAt, config.timeoutSeconds)),
    from("session.execution.deadline", config.deadline),
  ]);
  if (!deadline) return {};

  const when = formatInstant(deadline.time);
  if (stored && deadline !== stored) {
    return {
      deadline,
      notice: `${deadline.source} shortens the deadline from ${formatInstant(stored.time)} to ${when}`,
    };
  }
  if (fromFlags && deadline.time < fromFlags.time) {
    const winner = deadline === stored ? "the stored deadline" : deadline.source;
    return { deadline, notice: `${fromFlags.source} has no effect: ${winner} is earlier (${when})` };
  }
  return { deadline };
}

function after(start: number, seconds: number | undefined): number | undefined {
  return seconds === undefined ? undefined : start + secondsToMs(seconds);
}

function from(source: string, time: number | undefined): Deadline | undefined {
  return time === undefined ? undefined : { time, source };
}

function earliest(candidates: (Deadline | undefined)[]): Deadline | undefined {
  return candidates.reduce((best, next) => (next && (!best || next.time < best.time) ? next : best), undefined);
}
