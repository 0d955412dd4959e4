// What follows from finding a store, or a session, somewhere other than where it was written.
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isSameFile, isWithin, upwardFrom } from "../../config/paths";
import { readPointer } from "../../config/repository";
import { type Deed, markAsCopy, readDeed } from "./deed";
import { readOrigin } from "./first-record";
import { createFolder } from "./folders";
import { type Layout, layoutOf } from "./layout";
import { targetOfOwnLink } from "./link";
import type { Move } from "./moves";

/** The move that took a store from where its deed says to where it is. */
export function movesSince(deed: Deed, { root, store }: Layout): Move[] {
  const until = Date.now();
  // What was renamed holds both the checkout and the store. For a submodule, that is the superproject.
  const from = upwardFrom(deed.top).find((folder) => isWithin(folder, deed.store)) ?? deed.top;
  const way = relative(from, deed.store);
  const to = upwardFrom(store).find((folder) => join(folder, way) === store);
  if (to !== undefined) return [{ from, to, until }];
  const storeMove = { from: deed.store, to: store, until };
  return existsSync(deed.root) ? [storeMove] : [storeMove, { from: deed.root, to: root, until }];
}

/** For a session that no deed vouches for. Marks it if it is a copy, and gives the move if its project was renamed. */
export function traceSession(folder: string, { root }: Layout): Move[] {
  const origin = readOrigin(folder);
  if (!origin || origin.root === root || isSameFile(origin.root, root)) return [];
  const { store, documented } = layoutOf(origin.root);
  const original = [store, documented].find((place) => {
    const twin = join(place, basename(folder));
    return readOrigin(twin)?.uid === origin.uid && !isSameFile(twin, folder);
  });
  if (original === undefined) return [{ from: origin.root, to: root, until: Date.now() }];
  markAsCopy(folder, store);
  return [];
}

/** A project that is renamed within its repository takes its link along, and the link names its former store. */
export function reclaimStore({ store, documented, repository }: Layout): void {
  const subproject = repository && !existsSync(store) && targetOfOwnLink(documented)?.match(/oma[\\/]projects[\\/].+/);
  if (!subproject) return;
  const former = resolve(repository.commonFolder, subproject[0]);
  const deed = isWithin(join(repository.commonFolder, "oma"), former) ? readDeed(former) : undefined;
  if (!deed || existsSync(join(repository.top, relative(deed.top, deed.root)))) return;
  createFolder(dirname(store));
  renameSync(former, store);
}

/** Points worktrees at their repository's new place, as `git worktree repair` does. */
export function repairWorktrees({ repository }: Layout, moves: Move[]): void {
  const entries = repository && join(repository.commonFolder, "worktrees");
  if (!entries || !existsSync(entries)) return;
  for (const entry of readdirSync(entries).map((name) => join(entries, name))) {
    const dotGit = existsSync(join(entry, "gitdir")) ? readPointer(join(entry, "gitdir"), entry) : undefined;
    if (dotGit === undefined || !existsSync(dotGit)) continue;
    const target = readPointer(dotGit, dirname(dotGit));
    const hasMovedHere = moves.some(({ from, to }) => join(to, relative(from, target)) === entry);
    if (!hasMovedHere || existsSync(target)) continue;
    // Windows lets nobody overwrite a hidden file, but lets a rename replace one.
    writeFileSync(`${dotGit}.new`, `gitdir: ${entry}\n`);
    renameSync(`${dotGit}.new`, dotGit);
  }
}
