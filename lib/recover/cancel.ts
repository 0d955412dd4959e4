import type { Project } from "../config/project";
import { errorMessage, OmaError } from "../errors";
import { newHeader } from "../journal/header";
import { Journal } from "../journal/journal";
import { BRIEF_PATIENCE_MS, evenIfLockIsStuck } from "../journal/lock";
import type { JournalRecord } from "../journal/records";
import type { SessionState, TreeRecord } from "../journal/state";
import { KEEPER_REUSE_MS } from "../process/keeper-pool";
import { pollUntil } from "../process/wait";
import { recordsOfClosing } from "../session/admission";
import { reachOfTree, stopRecordedTree } from "../session/recorded-tree";
import { SessionView, type Survivor } from "../session/view";

const ELSEWHERE_SLACK_MS = 3000;

/** Closes a session, or stops one task. Resolves once the trees are gone, with what is not. */
export async function cancel(project: Project, folder: string, taskId?: string): Promise<Survivor[]> {
  // What a task's setup has left running may serve other tasks.
  const isTarget = ({ start, exitedAt }: TreeRecord): boolean =>
    taskId === undefined || (start.task === taskId && exitedAt === undefined);
  const journal = Journal.follow(folder);
  try {
    journal.refresh();
    if (taskId !== undefined && !journal.state.tasks.has(taskId)) {
      throw new OmaError(`session ${journal.state.header?.id} has no task "${taskId}"`);
    }
    const failure = await recordCancel(project, journal, taskId);
    if (failure === undefined) return await stopTrees(journal, isTarget);
    // A full or read-only disk is no reason to leave processes running. Their ends cannot be recorded either.
    await stopTrees(journal, isTarget).catch(() => {});
    throw new OmaError(`${failure}. What was running has been told to stop, but new work is not refused`);
  } finally {
    journal.close();
  }
}

/** Returns why it could not be done. */
async function recordCancel(project: Project, journal: Journal, taskId?: string): Promise<string | undefined> {
  const record = (): void => {
    // The command that is opening the session may not have had the lock yet.
    const header = journal.isNew() ? [newHeader(journal.folder, project, Date.now())] : [];
    journal.append([...header, ...recordsOfCancel(journal.state, taskId)]);
  };
  try {
    await evenIfLockIsStuck(journal, record, BRIEF_PATIENCE_MS);
    journal.sync();
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}

function recordsOfCancel(state: SessionState, task: string | undefined): JournalRecord[] {
  const at = Date.now();
  if (task === undefined) return recordsOfClosing(state, at);
  return state.tasks.get(task)?.finish ? [] : [{ type: "cancel", at, task }];
}

/** Living owners get time to act. What they have not stopped by then, frozen or not, is stopped by identity. */
export async function stopTrees(journal: Journal, isTarget: (tree: TreeRecord) => boolean): Promise<Survivor[]> {
  const targets = (): TreeRecord[] => {
    journal.refresh();
    return [...journal.state.openTrees].filter(isTarget);
  };
  const ownersAreDone = (trees: TreeRecord[]): boolean => {
    const view = new SessionView(journal.folder, journal.state);
    return trees.every((tree) => view.isAbandoned(tree));
  };
  await pollUntil(() => ownersAreDone(targets()), KEEPER_REUSE_MS);

  // In another PID namespace only the owner can do it.
  const isElsewhere = (tree: TreeRecord): boolean => reachOfTree(journal.state, tree) === "elsewhere";
  const longestGrace = Math.max(0, ...targets().map(({ start }) => start.graceMs));
  const patience = longestGrace + ELSEWHERE_SLACK_MS;
  const stopAll = (trees: TreeRecord[]): Promise<JournalRecord[]> =>
    Promise.all(trees.map((tree) => stopRecordedTree(journal.state, tree)));
  const [stoppedHere] = await Promise.all([
    stopAll(targets().filter((tree) => !isElsewhere(tree))),
    pollUntil(() => ownersAreDone(targets().filter(isElsewhere)), patience),
  ]);
  const ends = [...stoppedHere, ...(await stopAll(targets().filter(isElsewhere)))];
  if (ends.length > 0) await evenIfLockIsStuck(journal, () => journal.append(ends), BRIEF_PATIENCE_MS);
  return targets().flatMap(({ start, end }) =>
    (end?.survivors ?? []).map((one) => ({ ...one, task: start.task ?? null })),
  );
}
