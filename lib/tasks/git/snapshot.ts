// Turns a worktree's files into a git tree: the agent's work, and no by-product.
import { ByProducts } from "./by-products";
import { type Change, type Changes, readChanges } from "./changes";
import type { Git } from "./git";
import type { ByProduct } from "./notes";
import { asInput, type GitPath, statsOf } from "./paths";
import { findSubmodules } from "./submodules";
import type { WorkFolder } from "./work-folder";

const PLACEHOLDER = ".oma-placeholder";

export interface Snapshot {
  changes: Changes;
  /** Nothing if the files are those of HEAD. */
  tree?: string;
  /** The changes that are the agent's. */
  work: Change[];
  /** By-products whose absence from the tree could surprise. */
  leftOut: GitPath[];
  /** Work that the tree lacks, because it lies in a file that may hold secrets, or in another worktree. */
  withheld: GitPath[];
  /** The ignored paths that the agent has made. */
  ignored: GitPath[];
}

/** Give it a copy of the index, which it leaves equal to the tree. `start` is where the task's own work begins. */
export async function takeSnapshot(folder: WorkFolder, start: string): Promise<Snapshot> {
  const byProducts = new ByProducts(folder);
  const changes = await readWithNestedFiles(folder, start, byProducts);
  const secrets = new Set(byProducts.editedSecrets().map(({ path }) => path));
  const isWithheld = ({ path, kind }: Change): boolean =>
    kind === "repository" || (kind === "untracked" && secrets.has(path));
  const work = changes.changed.filter((change) => !byProducts.includes(change));

  const untouched = byProducts.untouched();
  // The agent's `git add` or `git commit -a` may have taken by-products along.
  const sweptIn = untouched.filter(({ path, entry }) => changes.index.entryOf(path) !== entry);
  const unstaged = work.filter((change) => change.isUnstaged && !isWithheld(change));
  await stage(folder.supervised, sweptIn, unstaged);
  const isAsHead = sweptIn.length + unstaged.length === 0 && !changes.changed.some(({ isStaged }) => isStaged);

  const changed = new Set(changes.changed.map(({ path }) => path));
  const notable = untouched.filter(({ path, origin, entry }) => changed.has(path) && (entry || origin === "unknown"));
  return {
    changes,
    tree: changes.head && isAsHead ? undefined : await folder.supervised.run(["write-tree"]),
    work,
    leftOut: [...new Set([...sweptIn, ...notable].map(({ path }) => path))],
    withheld: work.filter(isWithheld).map(({ path }) => path),
    ignored: changes.ignored.filter((path) => !byProducts.isNotedAsIgnored(path)),
  };
}

/** By name, because `git add` passes over files outside a sparse checkout, and reads names as patterns. */
export async function stage(git: Git, sweptIn: ByProduct[], work: Change[]): Promise<void> {
  const update = async (options: string[], lines: GitPath[]): Promise<void> => {
    if (lines.length > 0) await git.run(["update-index", "-z", ...options], asInput(lines));
  };
  // Removals go first, because a file may have taken the place of a folder, or a link that of a file's folder.
  const removed = [...sweptIn.filter(({ entry }) => !entry), ...work.filter(({ isDeleted }) => isDeleted)];
  await update(
    ["--force-remove", "--stdin"],
    removed.map(({ path }) => path),
  );
  await update(
    ["--index-info"],
    sweptIn.flatMap(({ path, entry }) => (entry ? `${entry}\t${path}` : [])),
  );
  await update(
    ["--add", "--remove", "--replace", "--stdin"],
    work.flatMap(({ path, isDeleted }) => (isDeleted ? [] : path)),
  );
}

/**
 * git would record a repository that the agent has made in a folder as a mere commit id. Once the index has an entry
 * below that folder, git lists its files like any others, and the entry as deleted.
 */
async function readWithNestedFiles(folder: WorkFolder, start: string, byProducts: ByProducts): Promise<Changes> {
  const holdsRepository = (path: GitPath): boolean => statsOf(folder.path, `${path}/.git`)?.isDirectory() === true;
  for (const opened = new Set<GitPath>(); ; ) {
    const changes = await readChanges(folder);
    const linked = changes.index.gitlinks().filter((path) => !byProducts.isUntouched(path) && holdsRepository(path));
    const submodules = linked.length > 0 ? await findSubmodules(folder, start) : new Map();
    const untracked = changes.changed.filter((change) => change.kind === "repository" && !byProducts.includes(change));
    const nested = [...linked.filter((path) => !submodules.has(path)), ...untracked.map(({ path }) => path)].filter(
      (path) => holdsRepository(path) && !opened.has(path),
    );
    if (nested.length === 0) return changes;
    const empty = await folder.plain.run(["hash-object", "-w", "--stdin", "--no-filters"], "");
    const entries = nested.map((path) => `100644 ${empty}\t${path}/${PLACEHOLDER}`);
    await folder.supervised.run(["update-index", "--add", "--replace", "-z", "--index-info"], asInput(entries));
    for (const path of nested) opened.add(path);
  }
}
