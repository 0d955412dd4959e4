// A worktree that 0.1.0 made has no notes, so its by-products are told by when its setup and checks ran.
import type { TreeRecord } from "../../journal/trees";
import { readChanges } from "./changes";
import { isDuring, type Period, readNotes, updateNotes } from "./notes";
import { statsOf } from "./paths";
import { type WorkFolder, withIndexCopy } from "./work-folder";

/** A file system's clock lags the journal's by up to one tick. */
const LAG_MS = 10;

/** Does nothing for a worktree that has notes. `trees` are its task's. */
export async function adoptOldWorktree(folder: WorkFolder, trees: TreeRecord[] = []): Promise<void> {
  const notes = readNotes(folder);
  if (notes.checkout || notes.periods.length > 0) return;
  const periodsOf = (step: string): Period[] =>
    trees
      .filter(({ start }) => start.step === step)
      .map(({ start, exitedAt, end }) => [start.at, exitedAt ?? end?.at ?? start.at]);
  const periods = [...periodsOf("setup"), ...periodsOf("verify")];
  if (periods.length === 0) return;
  // Only before the first setup had the agent written nothing, which a later step might have rewritten.
  const first = trees.find(({ start }) => start.step !== "git")?.start.step === "setup" ? periods[0] : undefined;
  if (first) first[0] -= LAG_MS;

  const { changed, ignored } = await withIndexCopy(folder, readChanges);
  const ofSetup = changed
    .filter(
      ({ kind, path }) => kind === "untracked" && first && isDuring(first, statsOf(folder.path, path)?.ctimeMs ?? 0n),
    )
    .map(({ path }) => path);
  updateNotes(folder, { periods, ignored: [...ignored, ...ofSetup] });
}
