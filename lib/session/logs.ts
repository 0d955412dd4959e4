import { closeSync, mkdirSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname, sep } from "node:path";
import { LOGS, PRIVATE_FILE, PRIVATE_FOLDER } from "../journal/store/locations";

export const NULL_DEVICE = process.platform === "win32" ? "\\\\.\\nul" : "/dev/null";

/** All in one folder, because making a folder per attempt costs a quarter as much as a short command. */
export function attemptFile(folder: string, task: string, attempt: number, name: string): string {
  return `${folder}${sep}${LOGS}${sep}${task}.${attempt}.${name}`;
}

/** How the journal names a file: from the session's folder. Nothing for one that lies elsewhere. */
export function nameInSession(folder: string, path: string | undefined): string | undefined {
  return path?.startsWith(folder + sep) ? path.slice(folder.length + 1) : undefined;
}

/** Makes a file among a session's logs. */
export function createLogFile(path: string, text = "", flag = "w"): void {
  mkdirSync(dirname(path), PRIVATE_FOLDER);
  writeFileSync(path, text, { flag, mode: PRIVATE_FILE });
}

/** Where the stderr of an agent goes, given where its stream goes. */
export function stderrLogOf(log: string): string {
  return log.replace(/\.log$/, ".stderr.log");
}

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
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
  const fd = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString("utf8", 0, readSync(fd, bytes, 0, length, start));
  } finally {
    closeSync(fd);
  }
}

export function lastLine(text: string): string {
  return (
    text
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1) ?? ""
  ).trim();
}
