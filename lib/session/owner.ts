import { closeSync, openSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode, OmaError } from "../errors";
import { randomId } from "../journal/names";
import type { OwnerRecord } from "../journal/state";
import { createFolder, PRIVATE_FILE } from "../journal/store/locations";
import { tryLock } from "../process/file-lock";
import { isAlive, reachOf } from "../process/identity";

function lockPath(folder: string, owner: string): string {
  return join(folder, `${owner}.lock`);
}

/** A lock that a command holds for life. Unlike a PID, it shows across PID namespaces. */
export class Presence {
  readonly id = randomId();
  #fd?: number;

  constructor(readonly folder: string) {
    try {
      this.#lock(lockPath(folder, this.id));
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
      // A prune, or an agent's `git clean`, has deleted the session since its journal was opened.
      createFolder(folder);
      this.#lock(lockPath(folder, this.id));
    }
  }

  /** After the folder was deleted. The journal names this owner by now, so its file must never be seen unlocked. */
  renew(): void {
    const path = lockPath(this.folder, this.id);
    try {
      this.#lock(`${path}.new`);
      renameSync(`${path}.new`, path);
    } catch {
      // Without the file, an owner is known by its process.
    }
  }

  end(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    try {
      rmSync(lockPath(this.folder, this.id));
    } catch {
      // Unlocked, it says the same as absent.
    }
  }

  #lock(path: string): void {
    const earlier = this.#fd;
    this.#fd = openSync(path, "w", PRIVATE_FILE);
    if (!tryLock(this.#fd, "exclusive")) throw new OmaError(`cannot lock ${path}`);
    if (earlier !== undefined) closeSync(earlier);
  }
}

export function isOwnerAlive(folder: string, owner: OwnerRecord | undefined): boolean {
  if (!owner || owner.leave) return false;
  let fd: number;
  try {
    fd = openSync(lockPath(folder, owner.join.owner), "r");
  } catch (error) {
    const isBeingDeleted = globalThis.process.platform === "win32" && errorCode(error) === "EPERM";
    if (errorCode(error) !== "ENOENT" && !isBeingDeleted) throw error;
    // The folder was deleted, and its owners have not all written themselves back yet.
    const { host, process } = owner.join;
    return reachOf(host, process) === "here" && isAlive(process);
  }
  try {
    return !tryLock(fd, "shared");
  } finally {
    closeSync(fd);
  }
}
