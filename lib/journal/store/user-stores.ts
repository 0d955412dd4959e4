// The stores that belong to the user, and to no project.
import { lstatSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { OmaError } from "../../errors";
import type { Variables } from "../../process/environment";
import { createFolder } from "./folders";

/** Loaded late: most commands never need it. */
const os = (): typeof import("node:os") => process.getBuiltinModule("node:os");

/** The one in use, and then any that an earlier release used. None for a user without a home. */
export function userStateFolders(variables: Variables, platform = process.platform): string[] {
  const { XDG_STATE_HOME, LOCALAPPDATA } = variables;
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return [join(XDG_STATE_HOME, "oma")];
  if (platform === "win32" && LOCALAPPDATA) return [join(LOCALAPPDATA, "oma")];
  const home = findHome(platform === "win32" ? variables.USERPROFILE : variables.HOME);
  if (home === undefined) return [];
  if (platform === "win32") return [join(home, "AppData", "Local", "oma")];
  // Not "Application Support", as in release 0.1.0: a space in a worktree's path breaks node-gyp and many scripts.
  const former = platform === "darwin" ? [join(home, "Library", "Application Support", "oma")] : [];
  return [join(home, ".local", "state", "oma"), ...former];
}

export function userStateFolder(variables: Variables): string {
  const [folder] = userStateFolders(variables);
  if (folder === undefined) throw new OmaError("there is no home folder to keep state in; set HOME or XDG_STATE_HOME");
  return folder;
}

export function userStore(variables: Variables): string {
  return join(userStateFolder(variables), "executions");
}

/** Every store of the user's that may hold sessions. */
export function userStores(variables: Variables): string[] {
  const lasting = userStateFolders(variables).map((folder) => join(folder, "executions"));
  return [...lasting, ...temporaryStores()];
}

/** The one temporary store, or none if it was never needed. */
export function temporaryStores(): string[] {
  return [temporaryStorePath()].filter(isOwnFolder);
}

/** For when no other store can be written. */
export function createTemporaryStore(): string {
  const path = temporaryStorePath();
  createFolder(path);
  if (!isOwnFolder(path)) throw new OmaError(`${path} belongs to another user`);
  return path;
}

function findHome(given: string | undefined): string | undefined {
  if (given && isAbsolute(given)) return given;
  try {
    return os().userInfo().homedir || undefined;
  } catch {
    // A container often runs under an id that has no account.
    return undefined;
  }
}

function temporaryStorePath(): string {
  return join(os().tmpdir(), `oma-${process.getuid?.() ?? "state"}`);
}

function isOwnFolder(path: string): boolean {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
  } catch {
    return false;
  }
}
