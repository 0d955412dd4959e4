// A worktree on disk, and the folder in which git keeps its HEAD and index.
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errorCode, OmaError } from "../../errors";
import { randomId } from "../../journal/names";
import type { Worktree } from "../../journal/worktrees";
import type { Variables } from "../../process/environment";
import type { Git } from "./git";

export interface Gits {
  /** For refs and objects. */
  plain: Git;
  /** For whatever can run a filter. */
  supervised: Git;
  /** The environment that both inherit. */
  userVariables: Variables;
}

export interface WorkFolder extends Gits {
  path: string;
  /** `worktrees/NAME` in the repository's `.git`. */
  gitFolder: string;
}

export class LostWorktree extends OmaError {
  constructor({ path, repository }: Worktree) {
    super(`${path} is no longer a worktree of ${repository}: its .git was removed or replaced`);
  }
}

/** Nothing unless `path` and its repository still name each other: an agent can remove or replace its `.git`. */
export function openWorkFolder(path: string, gits: Gits): WorkFolder | undefined {
  const named = /^gitdir: (.*)/.exec(readIfFile(join(path, ".git")) ?? "")?.[1];
  const gitFolder = named === undefined ? undefined : resolve(path, named);
  if (gitFolder === undefined || !belongsTo(gitFolder, path)) return undefined;
  return { path, gitFolder, ...inFolder(gits, path) };
}

/** If the folder loses its `.git`, git must not settle on a repository further up. */
export function inFolder({ plain, supervised, userVariables }: Gits, path: string): Gits {
  const ceiling = { GIT_CEILING_DIRECTORIES: dirname(path) };
  return { plain: plain.at(path).with(ceiling), supervised: supervised.at(path).with(ceiling), userVariables };
}

/** The repository's entries for a worktree at `path`, whether or not that folder is still there. */
export function findGitFolders(commonFolder: string, path: string): string[] {
  const entries = join(commonFolder, "worktrees");
  if (!existsSync(entries)) return [];
  return readdirSync(entries)
    .map((name) => join(entries, name))
    .filter((gitFolder) => belongsTo(gitFolder, path));
}

/** The commits that only these entries hold, because their worktrees were on no branch. */
export function detachedHeadsIn(gitFolders: string[]): string[] {
  return gitFolders.flatMap((folder) => readIfFile(join(folder, "HEAD"))?.match(/^(?!0+$)[0-9a-f]{40,64}$/m) ?? []);
}

function belongsTo(gitFolder: string, path: string): boolean {
  const named = readIfFile(join(gitFolder, "gitdir"))?.trim();
  const owner = named && dirname(resolve(gitFolder, named));
  return Boolean(owner && basename(owner) === basename(path) && canonical(owner) === canonical(path));
}

/** Without links, as far as the path exists. */
function canonical(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(canonical(dirname(path)), basename(path));
}

export function readIfFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Gives `use` a folder whose git works on a copy of the index, so that an agent's git is not disturbed. */
export async function withIndexCopy<Result>(
  folder: WorkFolder,
  use: (copy: WorkFolder, indexFile: string) => Promise<Result>,
): Promise<Result> {
  const [original, copy] = [join(folder.gitFolder, "index"), join(folder.gitFolder, `oma-index-${randomId(8)}`)];
  const variables = { GIT_INDEX_FILE: copy };
  const [plain, supervised] = [folder.plain.with(variables), folder.supervised.with(variables)];
  try {
    const stats = statSync(original, { throwIfNoEntry: false });
    if (stats) {
      copyFileSync(original, copy);
      // git reads the files that are as new as the index, since they may have changed within the same tick.
      utimesSync(copy, stats.atime, Math.floor(stats.mtimeMs) / 1000);
    } else {
      await supervised.run(["read-tree", "HEAD"]);
    }
    return await use({ ...folder, plain, supervised }, copy);
  } finally {
    for (const path of [copy, `${copy}.lock`]) rmSync(path, { force: true });
  }
}
