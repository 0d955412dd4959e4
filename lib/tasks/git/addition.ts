// Adds worktrees to a repository, and removes them.
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { PRIVATE_FOLDER } from "../../journal/store/locations";
import { tryLock } from "../../process/file-lock";
import { pollUntil } from "../../process/wait";
import type { Scope } from "../../session/scope";
import { GitFailure } from "./git";
import { fileSystemTime, nextFileSystemTime, updateNotes } from "./notes";
import type { Checkout } from "./repository";
import { findGitFolders, type Gits, openWorkFolder, type WorkFolder } from "./work-folder";

const MUTEX = "oma-worktree-mutex";
/** The retries are for Windows, where a virus scanner may hold a file for a moment. */
const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

export interface Addition extends Gits {
  scope: Scope;
  checkout: Checkout;
  path: string;
}

/** By repository, the last of this process's additions. Tasks queue here, since a queue is quicker than polling. */
const queues = new Map<string, Promise<unknown>>();

/** Registers an empty worktree. `target` is what follows its path in `git worktree add`. */
export async function addWorktree(addition: Addition, target: string[]): Promise<WorkFolder> {
  const { checkout, path, supervised } = addition;
  mkdirSync(dirname(path), PRIVATE_FOLDER);
  await oneAtATime(addition, () => {
    // git refuses a path that it still has on its list, although the folder has gone.
    for (const stale of findGitFolders(checkout.commonFolder, path)) rmSync(stale, REMOVAL);
    return supervised.at(checkout.repository).run(["worktree", "add", "--quiet", "--no-checkout", path, ...target]);
  });
  const folder = openWorkFolder(path, addition);
  if (!folder) throw new GitFailure(`git has not made a worktree in ${path}`);
  return folder;
}

/** Writes the files of `commit`. This is the slow part, and needs no mutex. */
export async function writeFiles(folder: WorkFolder, commit = "HEAD"): Promise<void> {
  const start = fileSystemTime(folder.path);
  await folder.supervised.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]);
  updateNotes(folder, { checkout: [start, await nextFileSystemTime(folder.path)] });
}

/** Deletes the folder whatever it holds, so the caller must know that nothing in it is an only copy. */
export async function removeWorktree(commonFolder: string, path: string): Promise<void> {
  // A removal that is cut short must not leave what looks like a worktree with deleted files.
  const doomed = join(dirname(path), `.doomed-${basename(path)}`);
  if (existsSync(path)) {
    await rm(doomed, REMOVAL);
    renameSync(path, doomed);
  }
  for (const gitFolder of findGitFolders(commonFolder, path)) rmSync(gitFolder, REMOVAL);
  await rm(doomed, REMOVAL);
}

/** One `git worktree add` fails if it sees another's half-written entry, whichever command that belongs to. */
async function oneAtATime({ checkout: { commonFolder }, scope }: Addition, add: () => Promise<unknown>): Promise<void> {
  const earlier = queues.get(commonFolder) ?? Promise.resolve();
  const turn = scope.until(earlier).then(async () => {
    const mutex = openSync(join(commonFolder, MUTEX), "a+");
    try {
      await pollUntil(() => scope.stop !== undefined || tryLock(mutex, "exclusive"), Infinity);
      await add();
    } finally {
      closeSync(mutex);
    }
  });
  queues.set(commonFolder, Promise.allSettled([earlier, turn]));
  await turn;
}
