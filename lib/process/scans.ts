// Finding a tree without its keeper means reading every process on the machine, so trees share such scans.

const MAX_AGE_SECONDS = 0.5;

let latest = { id: 0, begunAt: -Infinity };

/** A time to give to `scanSince`. */
export function moment(): number {
  return process.uptime();
}

/** The id of a recent scan that began after `since`. The addon takes it when it is first needed. */
export function scanSince(since: number): number {
  const now = moment();
  if (latest.begunAt <= Math.max(since, now - MAX_AGE_SECONDS)) latest = { id: latest.id + 1, begunAt: now };
  return latest.id;
}
