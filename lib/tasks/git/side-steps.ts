// Watches the steps that run beside the agent's work (`copy`, setup and checks), to learn which files are theirs.
import { ByProducts, stampOf } from "./by-products";
import { type Changes, readChanges } from "./changes";
import { writeExcludes } from "./excludes";
import type { Git } from "./git";
import { type ByProduct, fileSystemTime, type Notes, nextFileSystemTime, readNotes, updateNotes } from "./notes";
import { type GitPath, listPaths } from "./paths";
import { restoreWork, saveWork } from "./safeguard";
import { type WorkFolder, withIndexCopy } from "./work-folder";

/** Runs `step`, and notes what it writes. A file that the agent had changed stays the agent's. */
export async function noteByProducts<Result>(
  folder: WorkFolder,
  origin: ByProduct["origin"],
  step: () => Promise<Result>,
): Promise<Result> {
  const since = await noteStepStart(folder);
  const result = await step();
  await noteStepEnd(folder, since, () => origin);
  return result;
}

/** Gives the time that `noteStepEnd` needs. The files in the commits after `start` are the agent's too. */
export async function noteStepStart(folder: WorkFolder, start?: string): Promise<number> {
  await settleUnfinishedStep(folder);
  await withIndexCopy(folder, async (copy) => {
    const { head, changed, ignored } = await readChanges(copy);
    const known = new ByProducts(folder);
    const work = changed.filter((change) => !known.includes(change));
    const committed = (await listCommitted(folder.plain, start, head)).filter((path) => !known.isUntouched(path));
    const secrets = known.editedSecrets();
    const storable = work.filter(({ path }) => !secrets.some((secret) => secret.path === path));
    updateNotes(folder, {
      // A file that the agent has edited is dropped here, so that the step cannot make it a by-product again.
      byProducts: [...known.untouched(), ...secrets],
      workBefore: [...work.map(({ path }) => path), ...committed, ...ignored],
      safeguard: head ? await saveWork(copy, head, storable, committed) : undefined,
    });
  });
  return fileSystemTime(folder.path);
}

async function listCommitted(git: Git, start?: string, head?: string): Promise<GitPath[]> {
  if (!start || !head || start === head) return [];
  return listPaths(git, [
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    "--diff-filter=d",
    "--ignore-submodules",
    start,
    head,
  ]);
}

/** `originOf` is asked last, when it has had time to show whether the step has left a server running. */
export async function noteStepEnd(
  folder: WorkFolder,
  since: number,
  originOf: () => ByProduct["origin"],
): Promise<void> {
  const after = await withIndexCopy(folder, readChanges);
  const { periods } = readNotes(folder);
  await settle(folder, after, originOf(), { periods: [...periods, [since, await nextFileSystemTime(folder.path)]] });
}

/** Ends the note of a step whose end oma did not see. */
export async function settleUnfinishedStep(folder: WorkFolder): Promise<void> {
  if (readNotes(folder).workBefore) await settle(folder, await withIndexCopy(folder, readChanges), "unknown");
}

async function settle(
  folder: WorkFolder,
  after: Changes,
  origin: ByProduct["origin"],
  more: Partial<Notes> = {},
): Promise<void> {
  const notes = readNotes(folder);
  if (notes.safeguard) await restoreWork(folder, notes.safeguard, after);
  const work = new Set(notes.workBefore);
  const byProducts = new Map(notes.byProducts.map((earlier) => [earlier.path, earlier]));
  const changed = after.changed.filter(({ kind }) => kind !== "conflict").map(({ path }) => path);
  // A by-product that the agent has committed shows no change when the step writes it again.
  for (const path of [...new Set([...byProducts.keys(), ...changed])].filter((one) => !work.has(one))) {
    const first = byProducts.get(path) ?? { path, origin, entry: after.index.entryOf(path) };
    byProducts.set(path, { ...first, stamp: stampOf(folder.path, path) });
  }
  const ignored = [...new Set([...notes.ignored, ...after.ignored.filter((path) => !work.has(path))])];
  updateNotes(folder, {
    ...more,
    byProducts: [...byProducts.values()],
    ignored,
    workBefore: undefined,
    safeguard: undefined,
  });
  const untracked = [...byProducts.values()].filter(({ entry }) => !entry).map(({ path }) => path);
  if (untracked.length > 0) await writeExcludes(folder, untracked);
}
