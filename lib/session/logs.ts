// A session's logs lie where an agent can write, so nothing here follows a symbolic link or opens what is no file.
import {
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { basename, dirname, sep } from "node:path";
import { errorCode } from "../errors";
import { LOGS, PRIVATE_FILE, PRIVATE_FOLDER } from "../journal/store/locations";

export const NULL_DEVICE = process.platform === "win32" ? "\\\\.\\nul" : "/dev/null";

const DEFAULT_MAX_LOG_MB = 1024;
const { O_APPEND, O_CREAT, O_RDONLY, O_TRUNC, O_WRONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = constants;

export function maxLogBytes(maxLogMb = DEFAULT_MAX_LOG_MB): number {
  return Math.min(Math.ceil(maxLogMb * 2 ** 20), Number.MAX_SAFE_INTEGER);
}

/** All in one folder, because making a folder per attempt costs a quarter as much as a short command. */
export function attemptFile(folder: string, task: string, attempt: number, name: string): string {
  return `${folder}${sep}${LOGS}${sep}${task}.${attempt}.${name}`;
}

/** How the journal names a file: from the session's folder. Nothing for one that lies elsewhere. */
export function nameInSession(folder: string, path: string | undefined): string | undefined {
  return path?.startsWith(folder + sep) ? path.slice(folder.length + 1) : undefined;
}

/** Writes a file among a session's logs, or with "a" appends to it. A link in its place is replaced. */
export function createLogFile(path: string, data: string | Uint8Array = "", flag: "w" | "a" = "w"): void {
  const folder = dirname(path);
  if (isPlantedFolder(folder)) rmSync(folder);
  // Not with its parents: a session that was deleted must not come back.
  if (!look(folder)) mkdirSync(folder, { mode: PRIVATE_FOLDER.mode });
  if (look(path)?.isFile() === false) rmSync(path, { recursive: true });
  const fd = openSync(path, O_WRONLY | O_CREAT | O_NOFOLLOW | (flag === "a" ? O_APPEND : O_TRUNC), PRIVATE_FILE);
  try {
    writeFileSync(fd, data);
  } finally {
    closeSync(fd);
  }
}

/** Where the stderr of an agent goes, given where its stream goes. */
export function stderrLogOf(log: string): string {
  return log.replace(/\.log$/, ".stderr.log");
}

/** Nothing for a log that is missing, or is no regular file. */
export function statLog(path: string): Stats | undefined {
  const stats = look(path);
  return stats?.isFile() && !isPlantedFolder(dirname(path)) ? stats : undefined;
}

export function sizeOf(path: string): number {
  return statLog(path)?.size ?? 0;
}

/** Fills `buffer` from `position` on, as far as the log goes. Returns the number of bytes. */
export function readLog(path: string, buffer: Uint8Array, position: number): number {
  if (sizeOf(path) <= position) return 0;
  let fd: number | undefined;
  try {
    fd = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    return readSync(fd, buffer, 0, buffer.length, position);
  } catch (error) {
    // The log was removed or replaced since it was measured.
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ELOOP") return 0;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The start of a log; empty if there is none. */
export function readHead(path: string, maxBytes: number): string {
  const size = sizeOf(path);
  return `${readPiece(path, 0, Math.min(size, maxBytes))}${size > maxBytes ? "…" : ""}`;
}

/** The end of a log; empty if there is none. */
export function readTail(path: string | undefined, maxBytes: number): string {
  if (path === undefined) return "";
  const size = sizeOf(path);
  const start = Math.max(0, size - maxBytes);
  return `${start > 0 ? "…" : ""}${readPiece(path, start, size - start)}`;
}

function readPiece(path: string, start: number, length: number): string {
  if (length === 0) return "";
  const bytes = Buffer.allocUnsafe(length);
  return bytes.toString("utf8", 0, readLog(path, bytes, start));
}

function isPlantedFolder(folder: string): boolean {
  return basename(folder) === LOGS && look(folder)?.isDirectory() === false;
}

function look(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

export function lastLine(text: string): string {
  return (
    text
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1) ?? ""
  ).trim();
}
