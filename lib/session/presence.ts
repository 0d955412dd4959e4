import { closeSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode, OmaError } from "../errors";
import { randomId } from "../journal/names";
import type { OwnerRecord } from "../journal/state";
import { PRIVATE_FILE } from "../journal/store/locations";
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
    const path = lockPath(folder, this.id);
    this.#fd = openSync(path, "w", PRIVATE_FILE);
    if (!tryLock(this.#fd, "exclusive")) throw new OmaError(`cannot lock ${path}`);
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
}

export function isOwnerAlive(folder: string, owner: OwnerRecord | undefined): boolean {
  if (!owner || owner.leave) return false;
  let fd: number;
  try {
    fd = openSync(lockPath(folder, owner.join.owner), "r");
  } catch (error) {
    const isBeingDeleted = globalThis.process.platform === "win32" && errorCode(error) === "EPERM";
    if (errorCode(error) !== "ENOENT" && !isBeingDeleted) throw error;
    // Without its lock file, an owner is known by its process.
    const { host, process } = owner.join;
    return reachOf(host, process) === "here" && isAlive(process);
  }
  try {
    return !tryLock(fd, "shared");
  } finally {
    closeSync(fd);
  }
}
