// When a usage limit resets, for the vendors that say so only in prose.

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
/** The year 2286. A larger number is no time in seconds. */
const LATEST_EPOCH_SECONDS = 1e10;

/** "Your quota will reset after 2h0m0s", "try again in 3 days 4 hours". */
const DELAY = /(?:resets? (?:after|in)|try again in|retry in) ((?:[\d.]{1,12} ?[dhms][a-z]{0,6},? ?){1,4})/i;
/** "You will regain access on 2027-02-01 at 00:00 UTC". */
const UTC_TIME = /(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
/** "try again at 6:36 PM", or "at Jan 5th, 2027 6:36 PM", in this machine's time zone. */
const LOCAL_TIME = /try again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)/i;
/** "resets 9pm (UTC)", "resets 3:30am (Europe/Paris)". */
const ZONED_TIME = /resets? (?:at )?(\d\d?)(?::(\d\d))? ?([ap])m \(([\w/+-]{1,40})\)/i;
/** "Claude AI usage limit reached|1798915004". */
const EPOCH_TIME = /limit reached\|(\d{10})\b/;

export function fromEpochSeconds(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 && value < LATEST_EPOCH_SECONDS ? value * 1000 : undefined;
}

export function resetTimeIn(message: string, now: number): number | undefined {
  const [delay, utc, local] = [DELAY, UTC_TIME, LOCAL_TIME].map((pattern) => pattern.exec(message));
  if (delay) return fromEpochSeconds((now + delayMs(delay[1] ?? "")) / 1000);
  if (utc) return Date.parse(`${utc[1]}T${utc[2]}Z`) || undefined;
  if (local)
    return Date.parse(`${local[1] ? local[1] + local[2] : new Date(now).toDateString()} ${local[3]}`) || undefined;
  return nextZonedTime(message, now) ?? fromEpochSeconds(Number(EPOCH_TIME.exec(message)?.[1]));
}

function nextZonedTime(message: string, now: number): number | undefined {
  const [, hour, minute = 0, half, timeZone] = ZONED_TIME.exec(message) ?? [];
  if (timeZone === undefined) return undefined;
  const wanted = `${(Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0)}h${minute}m`;
  try {
    const present = new Date(now).toLocaleTimeString("en-GB", { timeZone }).replace(/:(\d+):(\d+)/, "h$1m$2s");
    const delay = delayMs(wanted) - delayMs(present);
    // A time in the minute that has begun means today.
    return now + (delay > -UNIT_MS.m ? delay : delay + UNIT_MS.d);
  } catch {
    return undefined; // No such time zone.
  }
}

function delayMs(text: string): number {
  const parts = [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|[dhms])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * (UNIT_MS[unit as keyof typeof UNIT_MS] ?? 1), 0);
}
