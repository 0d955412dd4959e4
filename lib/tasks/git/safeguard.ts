// Brings back the agent's work if setup or a check removes it, as `git clean` or `git checkout .` would.
import type { Change, Changes } from "./changes";
import type { Safeguard } from "./notes";
import { asInput, type GitPath } from "./paths";
import { stage } from "./snapshot";
import { type WorkFolder, withIndexCopy } from "./work-folder";

const RESTORE = [
  ...["--literal-pathspecs", "restore", "--worktree", "--ignore-skip-worktree-bits"],
  ...["--pathspec-from-file=-", "--pathspec-file-nul"],
];

/** Give it a copy of the index. `committed` are the files in the agent's own commits. */
export async function saveWork(
  copy: WorkFolder,
  head: string,
  work: Change[],
  committed: GitPath[],
): Promise<Safeguard> {
  const files = work.filter(({ kind, isDirtyInside }) => kind !== "repository" && !isDirtyInside);
  await stage(
    copy.supervised,
    [],
    files.filter(({ isUnstaged }) => isUnstaged),
  );
  const deleted = new Set(work.filter(({ isDeleted }) => isDeleted).map(({ path }) => path));
  const changed = files.map(({ path }) => path);
  const tree = files.length > 0 ? await copy.supervised.run(["write-tree"]) : head;
  return { head, tree, changed, present: [...changed, ...committed].filter((path) => !deleted.has(path)) };
}

/** A step that has moved HEAD has committed the work, or chosen another. */
export async function restoreWork(folder: WorkFolder, saved: Safeguard, after: Changes): Promise<void> {
  if (after.head !== saved.head) return;
  const still = new Map(after.changed.map((change) => [change.path, change]));
  const ignored = new Set(after.ignored);
  const present = new Set(saved.present);
  const undone = [
    ...saved.changed.filter(
      (path) => !still.has(path) && !ignored.has(path) && (present.has(path) || after.index.entryOf(path)),
    ),
    ...saved.present.filter((path) => still.get(path)?.isDeleted),
  ];
  if (undone.length === 0) return;
  await withIndexCopy(folder, ({ supervised }) =>
    supervised.run([...RESTORE, `--source=${saved.tree}`], asInput(undone)),
  );
}
