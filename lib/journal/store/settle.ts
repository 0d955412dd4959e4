// Brings a project's store up to date before it is used. Nearly always there is nothing to do.
import { closeSync, existsSync, openSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, errorMessage, OmaError } from "../../errors";
import { tryLock } from "../../process/file-lock";
import { type Deed, identify, markAsCopy, readDeed, standingOf, writeDeed } from "./deed";
import { createFolder, isReadOnlyError, MUTEX, PRIVATE_FILE, sessionFoldersIn } from "./folders";
import type { Layout } from "./layout";
import { restoreLink, targetOfOwnLink } from "./link";
import { hasOldStore, isInUse, moveSession, removeIfVacated, unmovedSessions } from "./migrate";
import { addMove } from "./moves";
import { movesSince, reclaimStore, repairWorktrees, traceSession } from "./relocation";

/** Copying large logs to another disk takes a while. */
const MUTEX_PATIENCE_MS = 60_000;

/** Makes the store if it is new. Throws if it cannot be made. */
export function createStore(layout: Layout): void {
  const { store, documented, repository } = layout;
  // The link that a deleted `.git` has left behind.
  if (!repository && !existsSync(store) && targetOfOwnLink(documented) !== undefined) unlinkSync(documented);
  createFolder(store);
  const ignore = join(store, ".gitignore");
  // An empty one is what a full disk has left.
  if (!repository && !statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, "*\n");
  if (!isCurrent(readDeed(store), store)) exclusively(store, () => updateDeed(layout));
}

/** Gives the sessions that have to stay in the work tree for now. A store that cannot be written is used as it is. */
export function settleStore(layout: Layout): string[] {
  try {
    reclaimStore(layout);
    if (!existsSync(layout.store) && unmovedSessions(layout).length === 0) return [];
    createStore(layout);
    if (hasOldStore(layout)) return exclusively(layout.store, () => migrate(layout));
  } catch (error) {
    if (!isPassing(error)) throw new OmaError(`cannot use ${layout.store}: ${errorMessage(error)}`);
  }
  restoreLink(layout);
  return unmovedSessions(layout);
}

/** A fault that must not keep anybody from reading or cancelling: no right to write, no room, or a quicker command. */
function isPassing(error: unknown): boolean {
  return (
    isReadOnlyError(error) || ["ENOSPC", "EDQUOT", "EBUSY", "ENOENT", "ENOTEMPTY"].includes(errorCode(error) ?? "")
  );
}

function isCurrent(deed: Deed | undefined, store: string): boolean {
  if (!deed || standingOf(deed, store) !== "in place") return false;
  return deed.store !== store || deed.inode === identify(store).inode;
}

function updateDeed(layout: Layout): void {
  const deed = readDeed(layout.store);
  if (isCurrent(deed, layout.store)) return;
  const sessions = sessionFoldersIn(layout.store);
  if (deed && standingOf(deed, layout.store) === "copied") {
    for (const folder of sessions) markAsCopy(folder, deed.store);
    writeDeed(layout, []);
    return;
  }
  const moves = deed ? movesSince(deed, layout) : sessions.flatMap((folder) => traceSession(folder, layout));
  repairWorktrees(layout, moves);
  writeDeed(layout, moves.reduce(addMove, deed?.moves ?? []), deed?.id);
}

/** All of it needs the mutex: once the old folder has become a link, the same paths lead to the sessions themselves. */
function migrate(layout: Layout): string[] {
  moveSessions(layout);
  removeIfVacated(layout);
  restoreLink(layout);
  return unmovedSessions(layout);
}

function moveSessions(layout: Layout): void {
  const { store, documented } = layout;
  const idle = unmovedSessions(layout).filter((folder) => !isInUse(folder));
  if (idle.length === 0) return;
  const deed = readDeed(store);
  const renames = idle.flatMap((folder) => traceSession(folder, layout));
  const formerStores = [documented, ...renames.map(({ from }) => join(from, ".agents", "state", "executions"))];
  const moves = [...renames, ...formerStores.map((from) => ({ from, to: store, until: Date.now() }))];
  repairWorktrees(layout, renames);
  writeDeed(layout, moves.reduce(addMove, deed?.moves ?? []), deed?.id);
  for (const folder of idle) if (!isInUse(folder)) moveSession(folder, store);
}

/** Waits without the event loop, because a command has started nothing before it has found its session. */
function exclusively<Result>(store: string, change: () => Result): Result {
  const mutex = openSync(join(store, MUTEX), "a+", PRIVATE_FILE);
  try {
    const giveUpAt = performance.now() + MUTEX_PATIENCE_MS;
    while (!tryLock(mutex, "exclusive")) {
      if (performance.now() > giveUpAt) throw new OmaError("another oma is still moving sessions into it");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
    return change();
  } finally {
    closeSync(mutex);
  }
}
