import type { EventOf } from "../journal/events";
import type { Journal } from "../journal/journal";
import { after, whileLocked } from "../journal/lock";
import type { TreeRecord } from "../journal/trees";
import { pollUntil } from "../process/wait";
import { endRecordedTree, reachOfTree } from "../session/recorded-tree";
import { SessionView, type Survivor } from "../session/view";

const ELSEWHERE_SLACK_MS = 3000;
/** How long a living owner gets to record the end of a tree itself, since only the owner knows why it ended. */
const OWNER_PATIENCE_MS = 1000;
const LOCK_PATIENCE_MS = 500;

export type TreeFilter = (tree: TreeRecord) => boolean;

/** Stops a session's trees by identity, whether their owners are healthy, frozen or dead. Returns what is not gone. */
export async function stopTrees(journal: Journal, isTarget: TreeFilter): Promise<Survivor[]> {
  const { state, folder } = journal;
  const targets = (): TreeRecord[] => {
    journal.refresh();
    return [...state.openTrees].filter(isTarget);
  };
  const ownersAreDone = (trees: TreeRecord[]): boolean => {
    const view = new SessionView(folder, state);
    return trees.every((tree) => view.isAbandoned(tree));
  };
  const stopAll = (trees: TreeRecord[]): Promise<EventOf<"end">[]> =>
    Promise.all(trees.map((tree) => endRecordedTree(journal, tree)));

  // In another PID namespace only the owner can stop a tree.
  const isElsewhere: TreeFilter = (tree) => reachOfTree(state, tree) === "elsewhere";
  const longestGrace = targets().reduce((longest, { start }) => Math.max(longest, start.graceMs), 0);
  const [stoppedHere] = await Promise.all([
    stopAll(targets().filter((tree) => !isElsewhere(tree))),
    pollUntil(() => ownersAreDone(targets().filter(isElsewhere)), longestGrace + ELSEWHERE_SLACK_MS),
  ]);
  await pollUntil(() => ownersAreDone(targets()), OWNER_PATIENCE_MS);

  const unconfirmed = targets();
  const isOpen = new Set(unconfirmed.map(({ start }) => start.tree));
  const ends = [
    ...stoppedHere.filter(({ tree }) => isOpen.has(tree)),
    ...(await stopAll(unconfirmed.filter(isElsewhere))),
  ];
  // If the lock is stuck, the next look at these trees finds them gone all the same.
  if (ends.length > 0) await whileLocked([journal], () => journal.append(ends), after(LOCK_PATIENCE_MS));
  return ends.flatMap(({ tree, survivors = [] }) =>
    survivors.map((one) => ({ ...one, task: state.trees.get(tree)?.start.task ?? null })),
  );
}
