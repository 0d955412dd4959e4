// Reading the files that a CLI keeps for itself. Any of them may be missing or unreadable, and is then empty.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import stripJsonComments from "strip-json-comments";
import { LIMITS } from "../config/limits";
import type { Variables } from "../process/environment";
import { asText, type Fields, parseObject } from "./json-lines";

export function homeOf(env: Variables): string {
  return (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
}

export function pathsIn(folder: string, { recursive = false } = {}): string[] {
  try {
    return readdirSync(folder, { recursive, encoding: "utf8" }).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The JSON Lines files in a folder, at any depth. */
export function recordFilesIn(folder: string): string[] {
  return pathsIn(folder, { recursive: true }).filter((path) => path.endsWith(".jsonl"));
}

/** Of the folders that a CLI keeps, one for each project, the one that holds `file`. */
export function projectHolding(projects: string, file: string): string | undefined {
  return pathsIn(projects).find((project) => existsSync(join(project, file)));
}

export function readSmallFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LIMITS.fileBytes ? readFileSync(path, "utf8").trim() : "";
  } catch {
    return "";
  }
}

export function readSmallJson(path: string): Fields {
  return parseObject(stripJsonComments(readSmallFile(path), { trailingCommas: true }).trim()) ?? {};
}

/** A time without a fraction stands for any moment in its second. */
export function isOlder(record: Fields, since: number): boolean {
  const time = asText(record.timestamp);
  return Date.parse(time) + (time.includes(".") ? 0 : 999) < since;
}
