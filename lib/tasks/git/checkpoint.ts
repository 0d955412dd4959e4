// Keeps unfinished work on a ref of its own. The branch, the index and the files stay as they are.
import { startOf, type Worktree } from "../../journal/worktrees";
import { createCommit, findCommit, isAncestor } from "./repository";
import { takeSnapshot } from "./snapshot";
import { type WorkFolder, withIndexCopy } from "./work-folder";

export function checkpointRefOf({ branch }: Worktree): string {
  return `refs/oma/checkpoints/${branch.replace(/^oma\//, "")}`;
}

/** Gives the checkpoint's commit, or nothing if there is no work. Each follows the last, so a push needs no force. */
export async function saveCheckpoint(
  folder: WorkFolder,
  worktree: Worktree,
  message: string,
): Promise<string | undefined> {
  const [git, ref, start] = [folder.plain, checkpointRefOf(worktree), startOf(worktree)];
  const { changes, tree } = await withIndexCopy(folder, (copy) => takeSnapshot(copy, start));
  const head = changes.head ?? start;
  const last = await findCommit(git, ref);
  if (!last && !tree && head === start) return undefined;

  const files = tree ?? (await git.run(["rev-parse", `${head}^{tree}`]));
  const lastHasHead = last !== undefined && (await isAncestor(git, head, last));
  if (lastHasHead && files === (await git.run(["rev-parse", `${last}^{tree}`]))) return last;
  const parents = last === undefined ? [head] : lastHasHead ? [last] : [head, last];
  const commit = await createCommit(git, { tree: files, parents, message });
  await git.run(["update-ref", ref, commit, last ?? ""]);
  return commit;
}
