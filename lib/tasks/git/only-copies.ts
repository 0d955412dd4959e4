// Whether a checkout holds anything that exists nowhere else.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readPointer } from "../../config/repository";
import { ByProducts } from "./by-products";
import { type Changes, readChanges } from "./changes";
import type { Git } from "./git";
import { readNotes } from "./notes";
import { describePaths, filesAt, type GitPath, isGitFolder, listPaths, readable, statsOf, withParents } from "./paths";
import { findCommit } from "./repository";
import { isFilled } from "./submodules";
import { inFolder, type WorkFolder, withIndexCopy } from "./work-folder";

/** Tools say by this file that a folder is a cache (bford.info/cachedir). Python's caches go by their name. */
const CACHE_TAG = "CACHEDIR.TAG";
const PYTHON_CACHE = /(^|\/)__pycache__$/;

/** Says what it is, if there is any. `original` is the user's checkout. The commits of `folder` itself are not judged. */
export async function findOnlyCopy(folder: WorkFolder, original: string): Promise<string | undefined> {
  const changes = await withIndexCopy(folder, readChanges);
  const byProducts = new ByProducts(folder);
  const uncommitted = changes.changed.filter((change) => !byProducts.isDisposable(change)).map(({ path }) => path);
  // If oma died in a step that had removed work, only a resume puts that work back.
  const { safeguard } = readNotes(folder);
  if (uncommitted.length === 0 && safeguard?.head === changes.head) uncommitted.push(...(safeguard?.changed ?? []));
  if (uncommitted.length > 0) return `${folder.path} holds uncommitted work: ${describePaths(uncommitted)}`;
  return (
    findIgnoredWork(folder.path, changes.ignored, byProducts) ??
    findInRepositories(folder, changes, original, byProducts)
  );
}

function findIgnoredWork(root: string, ignored: GitPath[], byProducts: ByProducts): string | undefined {
  const isCache = (path: GitPath): boolean =>
    PYTHON_CACHE.test(path) || statsOf(root, `${path}/${CACHE_TAG}`) !== undefined;
  for (const entry of ignored.filter((path) => !isCache(path))) {
    for (const file of filesAt(root, entry)) {
      if (!byProducts.includesIgnored(file))
        return `${root} holds an ignored file that no setup or check made: ${readable(file)}`;
    }
  }
  return undefined;
}

/** Submodules, and repositories that an agent has made, whose files are on the branch but whose history is not. */
async function findInRepositories(
  folder: WorkFolder,
  changes: Changes,
  original: string,
  byProducts: ByProducts,
): Promise<string | undefined> {
  const folders = new Set(changes.index.paths().flatMap((path) => [...withParents(path)].slice(1)));
  const nested = [...folders].filter(
    (path) => statsOf(folder.path, `${path}/.git`)?.isFile() || isFilled(folder.path, `${path}/.git`),
  );
  const submodules = changes.index.gitlinks().filter((path) => isFilled(folder.path, path));
  for (const path of [...nested, ...submodules]) {
    const [inner, theirs] = [join(folder.path, readable(path)), join(original, readable(path))];
    const dotGit = statsOf(inner, ".git");
    if (!dotGit) return `${inner} holds files that git does not see`;
    const gits = inFolder(folder, inner);
    const users = existsSync(join(theirs, ".git")) ? inFolder(folder, theirs).plain : undefined;
    if (await hasOwnCommits(gits.plain, users)) return `${inner} is a repository with commits that exist nowhere else`;
    if (nested.includes(path)) continue;
    const gitFolder = dotGit.isFile() ? readPointer(join(inner, ".git"), inner) : join(inner, ".git");
    const found = !byProducts.isUntouched(path) && (await findOnlyCopy({ ...gits, path: inner, gitFolder }, theirs));
    if (found) return found;
  }
  return undefined;
}

/** Commits that no remote has, nor the user's clone of the same repository. */
async function hasOwnCommits(git: Git, users: Git | undefined): Promise<boolean> {
  const commits = await git.run(["rev-list", "--all", "--reflog", "--not", "--remotes"]);
  if (commits === "" || !users) return commits !== "";
  return / missing$/m.test(await users.run(["cat-file", "--batch-check"], `${commits}\n`));
}

/** For a worktree that oma did not finish making: anything but the files that git was writing. */
export async function findForeignFile(path: string, git: Git, branch: string): Promise<string | undefined> {
  const tip = await findCommit(git, `refs/heads/${branch}`);
  const tracked = new Set(tip ? await listPaths(git, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tip]) : []);
  const foreign = [...filesAt(path, "", isGitFolder)].filter((file) => !tracked.has(file));
  return foreign.length > 0 ? `${path} holds uncommitted work: ${describePaths(foreign)}` : undefined;
}
