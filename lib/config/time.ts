import { parseISO } from "date-fns/parseISO";
import { OmaError } from "../errors";
import { LIMITS } from "./limits";

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DECIMAL = /^\+?(\d+(_\d{3})*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const MAX_LENGTH = 100;
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/gy;
const DATE_TIME =
  /^(\d{4}-?\d\d-?\d\d)(?:[T ]+(\d\d(?::?\d\d){1,2}(?:[.,]\d+)?) ?(Z|UTC|GMT|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/;

/** Stricter than `Number`, which reads "" as 0 and "0x10" as 16. Thousands may be set off, as in 2_000_000. */
export function parseDecimal(text: string): number | undefined {
  return text.length <= MAX_LENGTH && DECIMAL.test(text.trim()) ? Number(text.replaceAll("_", "")) : undefined;
}

/** `1800`, `90s`, `30m` or `1h30m`, in seconds. */
export function parseDuration(text: string): number | undefined {
  const parts = [...text.slice(0, MAX_LENGTH).toLowerCase().matchAll(DURATION_PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("").length !== text.length) return parseDecimal(text);
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** Whole milliseconds, so that a deadline survives being written as ISO 8601. */
export function secondsToMs(seconds: number): number {
  return Math.ceil(seconds * 1000);
}

export function checkSeconds(seconds: number, source: string, { mayBeZero = false } = {}): number {
  if ((seconds > 0 || (mayBeZero && seconds === 0)) && seconds <= LIMITS.seconds) return seconds;
  const range = mayBeZero ? "from 0 to" : "above 0, up to";
  throw new OmaError(`${source}: expected seconds ${range} ${LIMITS.seconds}, got ${seconds}`);
}

/** An ISO 8601 time with its offset, in epoch milliseconds. `source` names it in errors. */
export function parseInstant(text: string, source: string): number {
  const [, date, time = "00:00", zone] = DATE_TIME.exec(text.trim().toUpperCase()) ?? [];
  const instant = parseISO(`${date}T${time}${zone?.replace(/UTC|GMT/, "Z") ?? ""}`);
  if (Number.isNaN(instant.getTime())) {
    const shown = JSON.stringify(text.slice(0, MAX_LENGTH));
    throw new OmaError(`${source}: ${shown} is not an ISO 8601 time such as 2030-01-31T18:00:00Z`);
  }
  if (!zone) throw new OmaError(`${source}: "${text}" has no UTC offset. For local time, write ${withOffset(instant)}`);
  return instant.getTime();
}

function withOffset(instant: Date): string {
  const minutes = -instant.getTimezoneOffset();
  const local = new Date(instant.getTime() + minutes * 60_000).toISOString().slice(0, 19);
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${local}${minutes < 0 ? "-" : "+"}${offset}`;
}

export function formatInstant(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

/** Nothing for a deadline that is absent or infinite. */
export function formatDeadline(epochMs = Infinity): string | undefined {
  return Number.isFinite(epochMs) ? formatInstant(epochMs) : undefined;
}

/** `0.4s`, `12s`, `4m 05s`, `2h 30m`, `3d 04h`. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const pair = (large: string, small: string): string => {
    const [largeUnit = 1, smallUnit = 1] = [UNIT_SECONDS[large], UNIT_SECONDS[small]];
    const rest = String(Math.floor((seconds % largeUnit) / smallUnit)).padStart(2, "0");
    return `${Math.floor(seconds / largeUnit)}${large} ${rest}${small}`;
  };
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair("m", "s");
  return seconds < 86_400 ? pair("h", "m") : pair("d", "h");
}
