import type { CallSite } from "../config/call-site";
import { errorMessage, OmaError } from "../errors";
import { newHeader } from "../journal/header";
import type { Journal } from "../journal/journal";
import { after, LOCK_PATIENCE_IN_STOP_MS, underLock, whileLocked } from "../journal/lock";
import { isOnFinish } from "../journal/on-finish";
import { closure, recordsOfClosing } from "../session/admission";
import type { Survivor } from "../session/view";
import { stopTrees, type TreeFilter } from "./stop-trees";

/** The mark has closed the session already. The record is for commands that have only the open journal to look at. */
const RECORD_PATIENCE_MS = 50;

export function cancelSession(journal: Journal, site: CallSite): Promise<Survivor[]> {
  return stopAfter(
    journal,
    (tree) => !isOnFinish(tree),
    async () => {
      const at = Date.now();
      const closing = recordsOfClosing(journal.state, at);
      if (!closure(journal.state, at)) journal.markCancelled();
      const record = (): void => {
        // The command that is opening the session may not have had the lock yet.
        journal.append(journal.isNew() ? [newHeader(journal.folder, site, at), ...closing] : closing);
      };
      if (await whileLocked([journal], record, after(RECORD_PATIENCE_MS))) journal.sync();
    },
  );
}

export function cancelTask(journal: Journal, task: string): Promise<Survivor[]> {
  // What a task's setup has left running may serve other tasks.
  const isTarget: TreeFilter = ({ start, exitedAt }) => start.task === task && exitedAt === undefined;
  const record = (): void =>
    journal.append(journal.state.tasks.get(task)?.finish ? [] : [{ type: "cancel", at: Date.now(), task }]);
  return stopAfter(journal, isTarget, async () => {
    await underLock(journal, record, LOCK_PATIENCE_IN_STOP_MS);
    journal.sync();
  });
}

/** A full or read-only disk, which keeps `refuseNewWork` from its job, is no reason to leave processes running. */
async function stopAfter(
  journal: Journal,
  isTarget: TreeFilter,
  refuseNewWork: () => Promise<void>,
): Promise<Survivor[]> {
  try {
    await refuseNewWork();
  } catch (error) {
    await stopTrees(journal, isTarget).catch(() => {});
    throw new OmaError(
      `${errorMessage(error)}. What was running has been told to stop, but the cancel is not recorded`,
    );
  }
  return stopTrees(journal, isTarget);
}
