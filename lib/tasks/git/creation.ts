// Makes a task's worktree, or finds it again, whatever a stop or a crash has left of it.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Worktree } from "../../journal/worktrees";
import { type Addition, addWorktree, removeWorktree, writeFiles } from "./addition";
import { checkpointRefOf } from "./checkpoint";
import { markUnready } from "./places";
import { isAncestor, readRefs } from "./repository";
import { keepOnBranch } from "./strays";
import { detachedHeadsIn, findGitFolders, openWorkFolder, type WorkFolder } from "./work-folder";

/** A folder with nothing but `.git` is what a `git worktree add` leaves when it is killed. */
export function hasNoFiles(path: string): boolean {
  return !existsSync(path) || readdirSync(path).every((name) => name === ".git");
}

export async function createWorktree(addition: Addition, { path, branch, base }: Worktree): Promise<WorkFolder> {
  markUnready(path);
  const folder = await addWorktree(addition, ["--no-track", "-b", branch, base]);
  await writeFiles(folder);
  return folder;
}

/** For a worktree whose folder has gone, or was never finished. Its files come from its checkpoint, or its branch. */
export async function remakeWorktree(
  addition: Addition,
  worktree: Worktree,
  needed: string[],
): Promise<WorkFolder | undefined> {
  const { path, branch, base, start, tip: lastTip } = worktree;
  const git = addition.plain.at(addition.checkout.repository);
  const [branchRef, checkpointRef] = [`refs/heads/${branch}`, checkpointRefOf(worktree)];
  const refs = await readRefs(git, [branchRef, checkpointRef]);
  const [tip = lastTip ?? start ?? base, checkpoint] = [refs.get(branchRef), refs.get(checkpointRef)];

  const restored = checkpoint && (await isAncestor(git, tip, checkpoint)) ? checkpoint : undefined;
  // Whatever cannot be restored gets a branch, because the worktree's old entry and the checkpoint will go.
  const heads = detachedHeadsIn(findGitFolders(addition.checkout.commonFolder, path));
  for (const commit of [...heads, ...(checkpoint ? [checkpoint] : [])]) {
    if (!(await isAncestor(git, commit, restored ?? tip))) await keepOnBranch(git, worktree, commit);
  }

  markUnready(path);
  if (hasNoFiles(path) && existsSync(path)) await removeWorktree(addition.checkout.commonFolder, path);
  const target = refs.has(branchRef) ? [branch] : ["--no-track", "-b", branch, tip];
  const isHalfMade = existsSync(path);
  const folder = isHalfMade ? openWorkFolder(path, addition) : await addWorktree(addition, target);
  if (!folder) return undefined;

  if (isHalfMade) {
    // A merge that was cut short has left files that git does not know. Once it does, the next step removes them.
    for (const commit of needed) await writeFiles(folder, commit);
    rmSync(join(folder.gitFolder, "MERGE_HEAD"), { force: true });
  }
  await writeFiles(folder, restored);
  return folder;
}
