// Deletes a session, or some of its worktrees. It judges under the journal's lock, which every command needs to join.
import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../errors";
import { Journal } from "../../journal/journal";
import type { SessionState, TaskRecord } from "../../journal/state";
import { JOURNAL } from "../../journal/store/locations";
import type { Worktree } from "../../journal/worktrees";
import { type SessionView, viewJournal } from "../../session/view";
import { IN_USE, isBeingJoined, reasonToKeep, reasonToLeaveAlone } from "./reasons";
import { worktreesOf } from "./survey";
import type { Ties } from "./ties";

/** git lies above this layer, so an operation hands these in. */
export interface WorktreeDisposer {
  reasonToKeep(worktree: Worktree, state: SessionState): Promise<string | undefined>;
  delete(worktree: Worktree): Promise<void>;
}

export interface Pruning {
  before: number;
  dryRun: boolean;
  ties: Ties;
  worktrees: WorktreeDisposer;
}

/** Returns why the session stays, if it does. */
export async function deleteSession(pruning: Pruning, folder: string): Promise<string | undefined> {
  const reason = await whileLocked(pruning, folder, async (view) => {
    const obstacle = await judge(pruning, view);
    if (obstacle || pruning.dryRun) return obstacle;
    const all = worktreesOf(view.state);
    for (const worktree of all) {
      // Somebody may have written in one worktree while the others were judged.
      const held = all.length > 1 && (await pruning.worktrees.reasonToKeep(worktree, view.state));
      if (held || isBeingJoined(view)) return held || IN_USE;
      await pruning.worktrees.delete(worktree);
    }
    const contents = readdirSync(folder).filter((name) => name !== JOURNAL);
    // A command that comes later than this finds no session, or stops with an error.
    if (isBeingJoined(view)) return IN_USE;
    // The journal goes last, so that a prune that is cut short can be run again.
    for (const name of [...contents, JOURNAL]) rmSync(join(folder, name), { recursive: true, force: true });
    return undefined;
  });
  if (!reason && !pruning.dryRun) removeIfEmpty(folder);
  return reason;
}

/** For a session that stays: deletes the worktrees that are done with, and tells `onCleared` of each. */
export async function clearFinishedTasks(
  pruning: Pruning,
  folder: string,
  onCleared: (path: string) => void,
): Promise<void> {
  const { before, dryRun, ties, worktrees } = pruning;
  await whileLocked(pruning, folder, async (view) => {
    if (reasonToLeaveAlone(view, before) || view.state.movedTo !== undefined) return undefined;
    for (const { worktree } of finishedTasks(view.state)) {
      if (!worktree || !existsSync(worktree.path) || ties.isNeeded(worktree.path)) continue;
      if ((await worktrees.reasonToKeep(worktree, view.state)) || isBeingJoined(view)) continue;
      if (!dryRun) await worktrees.delete(worktree);
      onCleared(worktree.path);
    }
    return undefined;
  });
}

/** A dry run takes no lock. */
async function whileLocked(
  { dryRun }: Pruning,
  folder: string,
  action: (view: SessionView) => Promise<string | undefined>,
): Promise<string | undefined> {
  const journal = new Journal(folder, dryRun ? "read" : "append");
  try {
    return dryRun || journal.tryLock() ? await action(viewJournal(journal)) : IN_USE;
  } finally {
    journal.close();
  }
}

async function judge({ before, ties, worktrees }: Pruning, view: SessionView): Promise<string | undefined> {
  let reason = reasonToKeep(view, before) ?? ties.reasonToKeep(view);
  for (const worktree of worktreesOf(view.state)) reason ??= await worktrees.reasonToKeep(worktree, view.state);
  return reason;
}

/** The completed tasks that no unfinished task needs, directly or through others. */
function finishedTasks({ tasks }: SessionState): TaskRecord[] {
  const all = [...tasks.values()];
  // A candidate that has lost its race will not be resumed.
  const isOpen = ({ spec }: TaskRecord): boolean =>
    tasks.get(spec.subtaskOf ?? spec.id)?.finish?.outcome !== "completed";
  const wanted = new Set(all.filter(isOpen).map(({ spec }) => spec.id));
  for (const id of wanted) for (const need of tasks.get(id)?.spec.needs ?? []) wanted.add(need);
  return all.filter(({ spec }) => !wanted.has(spec.id));
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
  }
}
