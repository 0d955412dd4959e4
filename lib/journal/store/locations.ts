import { existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Project } from "../../config/project";
import { errorCode, OmaError } from "../../errors";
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

export function userStateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA, HOME } = process.env;
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return join(XDG_STATE_HOME, "oma");
  if (process.platform === "win32") return join(LOCALAPPDATA || join(os().homedir(), "AppData", "Local"), "oma");
  const home = HOME || os().homedir();
  return join(home, process.platform === "darwin" ? "Library/Application Support" : ".local/state", "oma");
}

export function userStore(): string {
  return join(userStateFolder(), "executions");
}

/** The folder that holds a project's sessions. */
export function storeOf({ root }: Project): string {
  return root === undefined ? userStore() : join(root, ".agents", "state", "executions");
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
export function allStores(project: Project): string[] {
  const temporary = [temporaryStorePath()].filter(isOwnFolder);
  return [...new Set([storeOf(project), userStore(), ...temporary])];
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

export function findSessionFolder(project: Project, id: string): string {
  checkName(id, "session id");
  const folder = allStores(project)
    .map((store) => join(store, id))
    .find(holdsSession);
  if (!folder) throw new OmaError(`no session "${id}" in ${storeOf(project)}; "oma agent status" lists them`);
  return folder;
}
