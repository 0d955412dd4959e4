import { OmaError } from "../errors";
import { pollUntil } from "../process/wait";
import type { Journal } from "./journal";

/** Holders need the lock for milliseconds at most, so one that keeps it this long is frozen. */
export const LOCK_PATIENCE_MS = 10_000;
/** The same during a stop, when an early exit matters more than a whole record. */
export const LOCK_PATIENCE_IN_STOP_MS = 2000;

/** All or none, so that two commands cannot wait for each other. */
function tryLockAll(journals: Journal[]): boolean {
  const held: Journal[] = [];
  try {
    for (const journal of journals) {
      if (!journal.tryLock()) return false;
      held.push(journal);
    }
    return true;
  } finally {
    if (held.length < journals.length) unlockAll(held);
  }
}

function unlockAll(journals: Journal[]): void {
  for (const journal of journals) journal.unlock();
}

/**
 * Runs `action` under the journals' locks, on their latest state. The event loop goes on meanwhile, so that a frozen
 * holder cannot delay a stop. Gives nothing if `giveUp` says so first.
 */
export async function whileLocked<Result>(
  journals: Journal[],
  action: () => Result,
  giveUp: () => boolean,
): Promise<{ result: Result } | undefined> {
  let done: { result: Result } | undefined;
  const attempt = (): boolean => {
    if (!tryLockAll(journals)) return giveUp();
    try {
      done = { result: action() };
      return true;
    } finally {
      unlockAll(journals);
    }
  };
  if (!attempt()) await pollUntil(attempt, Infinity);
  return done;
}

/** Runs `action` under the journal's lock. Throws if another command keeps the lock for longer than `patienceMs`. */
export async function underLock<Result>(
  journal: Journal,
  action: () => Result,
  patienceMs = LOCK_PATIENCE_MS,
): Promise<Result> {
  const done = await whileLocked([journal], action, after(patienceMs));
  if (!done) throw lockIsStuck(journal);
  return done.result;
}

/** A test that turns true `ms` after it was first asked. */
export function after(ms: number): () => boolean {
  let start: number | undefined;
  return () => {
    start ??= performance.now();
    return performance.now() - start > ms;
  };
}

export function lockIsStuck(journal: Journal): OmaError {
  return new OmaError(`${journal.path} stays locked; is another oma command of this session suspended?`);
}
