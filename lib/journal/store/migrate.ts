// Sessions in a real folder at the documented path move into git's folder. Release 0.1.0 stored them there, and so does
// a project before `git init`. Every step may be cut short, and the next command then goes on.
import {
  closeSync,
  cpSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSameFile } from "../../config/paths";
import { errorCode } from "../../errors";
import { tryLock } from "../../process/file-lock";
import { randomId } from "../names";
import { DEED } from "./deed";
import { readOrigin } from "./first-record";
import { createFolder, JOURNAL, MUTEX, sessionFoldersIn } from "./folders";
import type { Layout } from "./layout";
import { isLink, link, targetOfOwnLink } from "./link";
import { trackedNamesIn } from "./tracked";

/** Half of a session: a copy that is being made, or an original that is being deleted. */
const SCRAP = ".scrap";
const OWN_FILES = [".gitignore", DEED, MUTEX, SCRAP];

/** True while the documented path is a folder of its own, or a link of the user's to one. */
export function hasOldStore({ store, documented, repository }: Layout): boolean {
  if (!repository || !existsSync(documented) || isSameFile(documented, store)) return false;
  return targetOfOwnLink(documented) === undefined;
}

/** The sessions that are still in the work tree. One that git tracks may have come with a clone, and is not ours. */
export function unmovedSessions(layout: Layout): string[] {
  if (!hasOldStore(layout)) return [];
  const { root, documented } = layout;
  const folders = sessionFoldersIn(documented).filter((folder) => !isLink(folder));
  if (folders.length === 0) return [];
  const real = realpathSync(documented);
  const tracked = trackedNamesIn(real);
  // A link on the way may lead to the sessions of another project.
  const isOwn = (folder: string): boolean => real === documented || readOrigin(folder)?.root === root;
  return folders.filter((folder) => !tracked.has(basename(folder).toLowerCase()) && isOwn(folder));
}

/** A running command holds a lock in its session's folder. Release 0.1.0 would write a moved session back. */
export function isInUse(folder: string): boolean {
  return readdirSync(folder).some((name) => name.endsWith(".lock") && isLocked(join(folder, name)));
}

/** Leaves a link behind, for a command that has only just found the session. */
export function moveSession(folder: string, store: string): void {
  const target = join(store, basename(folder));
  if (existsSync(target) && isContinuedBy(target, folder) && !isInUse(target)) discard(target);
  if (!existsSync(target)) transfer(folder, target);
  else if (isContinuedBy(folder, target)) discard(folder);
  else transfer(folder, `${target}-${randomId(6)}`);
  if (!existsSync(folder)) link(folder, target);
}

/** Makes way for the link, once the folder holds nothing but what oma put there to stand in for it. */
export function removeIfVacated({ documented, repository }: Layout): void {
  if (!repository || isLink(documented) || isLink(dirname(documented)) || !existsSync(documented)) return;
  const paths = readdirSync(documented).map((name) => join(documented, name));
  if (!paths.every((path) => OWN_FILES.includes(basename(path)) || isLink(path))) return;
  if (trackedNamesIn(realpathSync(documented)).size > 0) return;
  for (const path of paths) rmSync(path, { recursive: true });
  rmdirSync(documented);
}

function transfer(folder: string, target: string): void {
  try {
    renameSync(folder, target);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    copyAcrossDisks(folder, target);
  }
}

function copyAcrossDisks(folder: string, target: string): void {
  const copy = clearScrap(dirname(target));
  try {
    createFolder(copy);
    cpSync(folder, copy, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    syncFiles(copy);
    // A command that has joined the session meanwhile keeps it where it is.
    if (isInUse(folder) || !isContinuedBy(folder, copy)) return;
    renameSync(copy, target);
  } finally {
    // A copy that did not fit would leave no room for new sessions.
    clearScrap(dirname(target));
  }
  discard(folder);
}

/** True if the journal in `later` starts with all of the one in `earlier`. */
function isContinuedBy(earlier: string, later: string): boolean {
  const start = existsSync(join(earlier, JOURNAL)) ? readFileSync(join(earlier, JOURNAL)) : undefined;
  if (!start || !existsSync(join(later, JOURNAL))) return false;
  return readFileSync(join(later, JOURNAL)).subarray(0, start.length).equals(start);
}

/** Renames first, so that no half-deleted session is ever seen. */
function discard(folder: string): void {
  renameSync(folder, clearScrap(dirname(folder)));
  clearScrap(dirname(folder));
}

function clearScrap(store: string): string {
  rmSync(join(store, SCRAP), { recursive: true, force: true });
  return join(store, SCRAP);
}

function syncFiles(folder: string): void {
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    if (isLink(path) || !statSync(path).isFile()) continue;
    const fd = openSync(path, "r+");
    fsyncSync(fd);
    closeSync(fd);
  }
}

function isLocked(path: string): boolean {
  const fd = openSync(path, "r");
  try {
    return !tryLock(fd, "shared");
  } finally {
    closeSync(fd);
  }
}
