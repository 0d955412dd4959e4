import { OmaError } from "../errors";
import { pollUntil } from "../process/wait";
import type { Journal } from "./journal";

/** Holders need the lock for milliseconds at most, so one that keeps it this long is frozen. */
const FROZEN_HOLDER_MS = 2000;
/** For a record that needs no check, and that others should see at once. */
export const BRIEF_PATIENCE_MS = 50;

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

/** For what must be recorded whatever another command does: a stop, or what has already happened. */
export async function evenIfLockIsStuck<Result>(
  journal: Journal,
  action: () => Result,
  patienceMs = FROZEN_HOLDER_MS,
): Promise<Result> {
  const [isImpatient, isFrozen] = [after(patienceMs), after(FROZEN_HOLDER_MS)];
  const giveUp = (): boolean => {
    const frozen = isFrozen();
    if (!isImpatient()) return false;
    journal.refresh();
    return frozen || !journal.endsInTornLine;
  };
  const done = await whileLocked([journal], action, giveUp);
  return done ? done.result : action();
}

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
