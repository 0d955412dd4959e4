import { createHash } from "node:crypto";
import { type BigIntStats, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findRepository } from "../../config/repository";
import { OmaError } from "../../errors";
import type { Variables } from "../../process/environment";
import { nextTurn } from "../../process/wait";
import type { Scope } from "../../session/scope";
import type { Git } from "./git";
import { filesAt, type GitPath, listPaths, readable, statsOf } from "./paths";
import { plainGit } from "./plain-git";

/** Where agents and oma keep their bookkeeping, claims included. */
const BOOKKEEPING = /(^|\/)\.agents\/(state|results)(\/|$)/;
const NOT_THE_WORK = /(^|\/)(\.git|node_modules)$/;
/** Between these, oma attends to its deadline and its other tasks. */
const FILES_PER_TURN = 1000;
const MAX_GLANCED_FILES = 20_000;
const MAX_COMPARED_BYTES = 2 ** 20;

export interface FingerprintOptions {
  /** A file that does not count. */
  except?: string;
  /** Outside a repository, a folder with more files has no fingerprint. It may be a whole home. */
  maxFiles?: number;
  /** A small file that was written after this time counts by its contents, so that writing them again changes nothing. */
  byContentSince?: number;
  scope?: Scope;
}

/** Changes whenever a file in git's folder does. In a repository, ignored files do not count. Throws if it cannot tell. */
export async function fingerprintOf(git: Git, options: FingerprintOptions = {}): Promise<string> {
  const hash = createHash("sha256");
  let count = 0;
  for (const name of await listFiles(git, options)) {
    if (++count % FILES_PER_TURN === 0) await nextTurn();
    if (options.scope?.stop) throw new OmaError(options.scope.stop.detail);
    const path = join(git.cwd, readable(name));
    const stats = BOOKKEEPING.test(name) || path === options.except ? undefined : statsOf(git.cwd, name);
    // git lists a submodule as one entry.
    if (stats?.isDirectory()) hash.update(await fingerprintOf(git.at(path), options));
    else if (stats)
      hash.update(`${name}\0${stats.size}\0${stats.mode}\0`, "latin1").update(stampOf(path, stats, options));
  }
  return hash.digest("hex");
}

function stampOf(path: string, stats: BigIntStats, { byContentSince = Infinity }: FingerprintOptions): string | Buffer {
  const isRead =
    stats.isFile() && stats.size <= MAX_COMPARED_BYTES && stats.ctimeMs >= byContentSince && existsSync(path);
  return isRead ? readFileSync(path) : `${stats.mtimeNs}\0${stats.ctimeNs}\0`;
}

/** A fingerprint that is cheap enough for every attempt. Nothing if it cannot be had, or after a stop. */
export async function glance(
  variables: Variables,
  folder: string,
  scope: Scope,
  byContentSince?: number,
): Promise<string | undefined> {
  if (scope.stop) return undefined;
  return fingerprintOf(plainGit(variables, folder, { scope }), {
    scope,
    byContentSince,
    maxFiles: MAX_GLANCED_FILES,
  }).catch(() => undefined);
}

async function listFiles(git: Git, { maxFiles = Infinity }: FingerprintOptions): Promise<Iterable<GitPath>> {
  const question = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const names = findRepository(git.cwd, existsSync)
    ? (await listPaths(git, question)).filter((name) => name !== "./")
    : [];
  // git lists nothing in a folder that it ignores.
  return names.length > 0 ? [...new Set(names)].sort() : walk(git.cwd, maxFiles);
}

function* walk(root: string, maxFiles: number): Generator<GitPath> {
  let count = 0;
  const skips = (path: GitPath): boolean => {
    if (++count > maxFiles) throw new OmaError(`${root} has more than ${maxFiles} files`);
    return NOT_THE_WORK.test(path) || BOOKKEEPING.test(path);
  };
  yield* filesAt(root, "", skips);
}
