// Names of files as git gives them.
import { type BigIntStats, lstatSync, readdirSync } from "node:fs";
import { errorCode } from "../../errors";
import type { Git } from "./git";

/** Relative to a checkout, with one character for each byte, because a file's name need not be UTF-8. */
export type GitPath = string;

const MAX_NAMED_PATHS = 5;

/** The output of a command with `-z`. */
export async function listPaths(git: Git, words: string[]): Promise<GitPath[]> {
  return (await git.bytes(words)).toString("latin1").split("\0").filter(Boolean);
}

/** The input of a command with `-z`. */
export function asInput(lines: GitPath[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
}

export function readable(path: GitPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function toGitPath(text: string): GitPath {
  return Buffer.from(text).toString("latin1");
}

export function describePaths(paths: GitPath[]): string {
  const others = paths.length - MAX_NAMED_PATHS;
  return paths.slice(0, MAX_NAMED_PATHS).map(readable).join(", ") + (others > 0 ? ` and ${others} more` : "");
}

export function onDisk(root: string, path: GitPath): Buffer {
  return Buffer.from(`${toGitPath(root)}/${path}`, "latin1");
}

/** Nothing if there is no such file. It follows no link at the end of the path. */
export function statsOf(root: string, path: GitPath): BigIntStats | undefined {
  try {
    return lstatSync(onDisk(root, path), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The path itself if it is no folder, and otherwise every file and link below it. "" is the root. */
export function* filesAt(root: string, path: GitPath, skips?: (path: GitPath) => boolean): Generator<GitPath> {
  if (!statsOf(root, path)?.isDirectory()) return yield path;
  for (const name of namesIn(root, path)) {
    const inner = path === "" ? name : `${path}/${name}`;
    if (!skips?.(inner)) yield* filesAt(root, inner, skips);
  }
}

export function namesIn(root: string, folder: GitPath): GitPath[] {
  return readdirSync(onDisk(root, folder), "latin1").sort();
}

/** The path, and then each folder above it. */
export function* withParents(path: GitPath): Generator<GitPath> {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) yield path.slice(0, end);
}

export function isGitFolder(path: GitPath): boolean {
  return path === ".git" || path.endsWith("/.git");
}
