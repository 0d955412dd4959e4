// `copy` and `.worktreeinclude`: files of the user's checkout that git does not track, and that a worktree needs.
import {
  constants,
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
} from "node:fs";
import { copyFile, rename, rm, utimes } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { isWithin } from "../../config/paths";
import { OmaError } from "../../errors";
import type { Scope } from "../../session/scope";
import { escapePattern } from "./excludes";
import { type Git, GitFailure } from "./git";
import { filesAt, type GitPath, isGitFolder, listPaths, onDisk, readable, statsOf, withParents } from "./paths";
import type { Checkout } from "./repository";

const INCLUDE_FILE = ".worktreeinclude";
const OMAS_STATE = /(^|\/)\.agents\/state(\/|$)/;
const COPIES_AT_ONCE = 8;
/** A copy by the OS cannot be stopped, so a bigger file that cannot be cloned is streamed. */
const MAX_UNSTOPPABLE_BYTES = 32 * 2 ** 20;

/** Patterns are as in .gitignore. One with a slash holds from the repository's root, and from the workspace. */
export async function findFilesToCopy(git: Git, checkout: Checkout, patterns: string[] = []): Promise<GitPath[]> {
  const { repository, prefix } = checkout;
  const includeFiles = [...new Set(["", prefix])].filter((folder) =>
    existsSync(join(repository, folder, INCLUDE_FILE)),
  );
  const queries = [
    ...(includeFiles.length > 0 ? [[`--exclude-per-directory=${INCLUDE_FILE}`]] : []),
    ...(patterns.length > 0
      ? [patterns.flatMap((pattern) => anchor(pattern, checkout)).map((one) => `--exclude=${one}`)]
      : []),
  ];
  const lists = await Promise.all(
    queries.map((query) => listPaths(git.at(repository), ["ls-files", "-z", "--others", "--ignored", ...query])),
  );
  // git names a repository among the files, such as a dependency, and does not look into it.
  const files = lists
    .flat()
    .flatMap((path) => (path.endsWith("/") ? [...filesAt(repository, path.slice(0, -1), isGitFolder)] : path));
  return [...new Set(files)].filter((path) => !OMAS_STATE.test(path));
}

export function checkCopyPatterns(patterns: string[] = []): void {
  const outside = patterns.find((pattern) => /(^|[\\/])\.\.([\\/]|$)|^~[\\/]/.test(pattern));
  if (outside === undefined) return;
  throw new OmaError(
    `copy: ${JSON.stringify(outside)} leads out of its folder; give the path from the repository's root`,
  );
}

function anchor(pattern: string, { repository, prefix }: Checkout): string[] {
  const [, negation = "", rest = ""] = /^(!?)(.*)$/s.exec(pattern) ?? [];
  const slashed = process.platform === "win32" ? rest.replaceAll("\\", "/") : rest;
  // A shell's completion gives whole paths.
  if (slashed.startsWith(`${repository}/`)) return [negation + slashed.slice(repository.length)];
  const path = slashed.replace(/^\.\//, "/");
  const fromWorkspace = `${negation}/${escapePattern(prefix)}${path.replace(/^\//, "")}`;
  return prefix !== "" && /\/./.test(path) ? [negation + path, fromWorkspace] : [negation + path];
}

/** By reflink, where the file system has it. What the worktree holds already stays. */
export async function copyFiles(files: GitPath[], source: string, target: string, scope: Scope): Promise<void> {
  const abort = new AbortController();
  const stopListening = scope.onStop(() => abort.abort());
  const queue = files.values();
  const copyRest = async (): Promise<void> => {
    for (const path of queue) {
      if (abort.signal.aborted) return;
      if (isFree(target, path)) await copyOne(path, source, target, abort.signal);
    }
  };
  const results = await Promise.allSettled(Array.from({ length: COPIES_AT_ONCE }, copyRest));
  stopListening();
  if (scope.stop) throw new GitFailure(scope.stop.detail, scope.stop);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** A folder on the way may be a link here, through which the copy would land outside the worktree. */
function isFree(root: string, path: GitPath): boolean {
  const [, ...folders] = withParents(path);
  return !statsOf(root, path) && folders.every((folder) => statsOf(root, folder)?.isDirectory() !== false);
}

async function copyOne(path: GitPath, source: string, target: string, signal: AbortSignal): Promise<void> {
  const [stats, from, to] = [statsOf(source, path), onDisk(source, path), onDisk(target, path)];
  const [, folder = ""] = withParents(path);
  mkdirSync(onDisk(target, folder), { recursive: true });
  if (stats?.isSymbolicLink()) symlinkSync(linkTarget(source, path), to);
  if (!stats?.isFile()) return;
  // Under another name until it is whole, because a resume leaves alone what is there.
  const part = onDisk(target, `${path}.oma-part`);
  try {
    if (stats.size <= MAX_UNSTOPPABLE_BYTES) {
      await copyFile(from, part, constants.COPYFILE_FICLONE);
    } else {
      await copyFile(from, part, constants.COPYFILE_FICLONE_FORCE).catch(() =>
        pipeline(createReadStream(from), createWriteStream(part, { mode: Number(stats.mode) }), { signal }),
      );
    }
    await utimes(part, stats.atime, stats.mtime);
    await rename(part, to);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
  }
}

/** A relative link that leaves the repository would lead nowhere from the worktree. */
function linkTarget(root: string, path: GitPath): string {
  const target = readlinkSync(onDisk(root, path));
  const resolved = resolve(dirname(join(root, readable(path))), target);
  return isAbsolute(target) || isWithin(root, resolved) ? target : resolved;
}
