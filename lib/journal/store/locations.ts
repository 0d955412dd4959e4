import { existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { errorCode, OmaError } from "../../errors";
import type { Variables } from "../../process/environment";
import { checkName } from "../names";

export const JOURNAL = "journal.jsonl";
export const LOGS = "logs";
export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = 0o600;

/** Loaded late: most commands never need it. */
const os = (): typeof import("node:os") => process.getBuiltinModule("node:os");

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

export function userStateFolder({ XDG_STATE_HOME, LOCALAPPDATA, HOME }: Variables): string {
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return join(XDG_STATE_HOME, "oma");
  if (process.platform === "win32") return join(LOCALAPPDATA || join(os().homedir(), "AppData", "Local"), "oma");
  const home = HOME || os().homedir();
  return join(home, process.platform === "darwin" ? "Library/Application Support" : ".local/state", "oma");
}

export function userStore(variables: Variables): string {
  return join(userStateFolder(variables), "executions");
}

/** The folder that holds a project's sessions. */
export function storeOf({ project: { root }, variables }: CallSite): string {
  return root === undefined ? userStore(variables) : join(root, ".agents", "state", "executions");
}

function temporaryStorePath(): string {
  return join(os().tmpdir(), `oma-${process.getuid?.() ?? "state"}`);
}

function isOwnFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** For when the usual store is read-only. */
export function createTemporaryStore(): string {
  const path = temporaryStorePath();
  createFolder(path);
  if (!isOwnFolder(path)) throw new OmaError(`${path} belongs to another user`);
  return path;
}

/** Every store in which this project's commands may have left something. */
export function allStores(site: CallSite): string[] {
  const temporary = [temporaryStorePath()].filter(isOwnFolder);
  return [...new Set([storeOf(site), userStore(site.variables), ...temporary])];
}

export function holdsSession(folder: string): boolean {
  return existsSync(join(folder, JOURNAL));
}

export function sessionFoldersIn(store: string): string[] {
  if (!existsSync(store)) return [];
  return readdirSync(store)
    .map((name) => join(store, name))
    .filter(holdsSession);
}

export function lookForSession(site: CallSite, id: string): string | undefined {
  checkName(id, "session id");
  return allStores(site)
    .map((store) => join(store, id))
    .find(holdsSession);
}

export function findSessionFolder(site: CallSite, id: string): string {
  const folder = lookForSession(site, id);
  if (!folder) throw new OmaError(`no session "${id}" in ${storeOf(site)}; "oma agent status" lists them`);
  return folder;
}
