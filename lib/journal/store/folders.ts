// A store is a folder that holds one folder for each session.
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, errorMessage, OmaError } from "../../errors";

export const JOURNAL = "journal.jsonl";
export const LOGS = "logs";
/** Locked while a store itself is being changed. */
export const MUTEX = ".mutex";
export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = 0o600;

export function isReadOnlyError(error: unknown): boolean {
  return ["EROFS", "EACCES", "EPERM"].includes(errorCode(error) ?? "");
}

/** With its parents. False if it was there already. */
export function createFolder(path: string): boolean {
  try {
    return mkdirSync(path, PRIVATE_FOLDER) !== undefined;
  } catch (error) {
    if (errorCode(error) !== "ENOENT" || dirname(path) === path) throw error;
    // A recursive mkdir reports a read-only disk as ENOENT. One level at a time gives the true cause.
    createFolder(dirname(path));
    mkdirSync(path, PRIVATE_FOLDER.mode);
    return true;
  }
}

/** True for a folder that cannot be looked into, so that opening its journal reports why. */
export function holdsSession(folder: string): boolean {
  try {
    return statSync(join(folder, JOURNAL), { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return errorCode(error) !== "ENOTDIR";
  }
}

/** No session's id starts with a dot, which leaves such names to the store's own files. */
export function sessionFoldersIn(store: string): string[] {
  try {
    const names = readdirSync(store).filter((name) => !name.startsWith("."));
    return names.map((name) => join(store, name)).filter(holdsSession);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
    throw new OmaError(`cannot list the sessions: ${errorMessage(error)}`);
  }
}
