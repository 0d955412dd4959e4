// git's lock files, which a git that is killed leaves behind.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SessionState } from "../../journal/state";
import { pollUntil } from "../../process/wait";
import { checkpointRefOf } from "./checkpoint";
import type { Checkout } from "./repository";

/** An editor, or a server that setup has started, holds a lock for a moment only. */
const PATIENCE_MS = 300;

/** Removes the locks that only this worktree's git takes, unless one of the task's trees may still hold them. */
export async function clearStaleLocks(
  { commonFolder }: Checkout,
  gitFolders: string[],
  state: SessionState,
  id: string,
): Promise<void> {
  const { worktree, trees = [] } = state.tasks.get(id) ?? {};
  if (!worktree || trees.some((tree) => state.openTrees.has(tree) && tree.exitedAt === undefined)) return;
  const refs = [`refs/heads/${worktree.branch}`, checkpointRefOf(worktree)];
  const locks = [
    // oma's copies of the index are each one command's own.
    ...gitFolders.flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (name.startsWith("oma-") ? [] : join(folder, name))),
    ),
    ...refs.map((ref) => join(commonFolder, `${ref}.lock`)),
  ].filter((path) => path.endsWith(".lock") && existsSync(path));
  if (await pollUntil(() => !locks.some((lock) => existsSync(lock)), PATIENCE_MS)) return;
  for (const lock of locks) rmSync(lock, { force: true });
}
