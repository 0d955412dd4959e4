import { OmaError } from "../errors";
import { KEEPER_REUSE_MS } from "../process/keeper-pool";
import { pollUntil } from "../process/wait";
import { closure } from "./admission";
import type { JournalEvent } from "./events";
import { Journal } from "./journal";
import { reachOfTree, stopRecordedTree } from "./recorded-tree";
import type { SessionState, TreeRecord } from "./state";
import { evenIfLockIsStuck } from "./transaction";
import { SessionView, type Survivor } from "./view";

const ELSEWHERE_SLACK_MS = 3000;

/** Closes a session, or stops one task. Resolves once the trees are gone, with what is not. */
export async function cancel(folder: string, taskId?: string): Promise<Survivor[]> {
  const journal = new Journal(folder, "append");
  try {
    await evenIfLockIsStuck(journal, () => journal.append(recordsOfCancel(journal.state, taskId)));
    journal.sync();
    // What a task's setup has left running may serve other tasks.
    const isTarget = ({ start, exitedAt }: TreeRecord): boolean =>
      taskId === undefined || (start.task === taskId && exitedAt === undefined);
    return await stopTrees(journal, isTarget);
  } finally {
    journal.close();
  }
}

function recordsOfCancel(state: SessionState, task: string | undefined): JournalEvent[] {
  const at = Date.now();
  if (task === undefined) {
    return state.stop ? [] : [{ type: "stop", at, reason: closure(state, at) ? "timeout" : "cancelled" }];
  }
  if (!state.tasks.has(task)) throw new OmaError(`session ${state.header?.id} has no task "${task}"`);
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
  const stopAll = (trees: TreeRecord[]): Promise<JournalEvent[]> =>
    Promise.all(trees.map((tree) => stopRecordedTree(journal.state, tree)));
  const [stoppedHere] = await Promise.all([
    stopAll(targets().filter((tree) => !isElsewhere(tree))),
    pollUntil(() => ownersAreDone(targets().filter(isElsewhere)), patience),
  ]);
  const ends = [...stoppedHere, ...(await stopAll(targets().filter(isElsewhere)))];
  if (ends.length > 0) await evenIfLockIsStuck(journal, () => journal.append(ends));
  return targets().flatMap(({ start, end }) =>
    (end?.survivors ?? []).map((one) => ({ ...one, task: start.task ?? null })),
  );
}
