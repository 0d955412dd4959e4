import type { CallSite } from "../config/call-site";
import { EXIT, OmaError } from "../errors";
import { Journal } from "../journal/journal";
import type { Outcome } from "../journal/shapes";
import { findSessionFolder } from "../journal/store/locations";
import { cancelSession, cancelTask } from "../recover/cancel";
import type { Survivor } from "../session/view";
import { endCancelledJobs } from "./remote-jobs";

export interface Cancelled {
  survivors: Survivor[];
  /** Set for a task that had ended already. */
  earlierOutcome?: Outcome;
  exitCode: number;
}

/** Closes a session, or stops one task. Resolves once the trees are gone, with what is not. */
export async function cancel(site: CallSite, sessionId: string, taskId?: string): Promise<Cancelled> {
  const journal = Journal.follow(findSessionFolder(site, sessionId));
  try {
    journal.refresh();
    const task = journal.state.tasks.get(taskId ?? "");
    if (taskId !== undefined && !task) throw new OmaError(`session ${sessionId} has no task "${taskId}"`);
    const earlierOutcome = task?.finish?.outcome;
    const survivors = await (taskId === undefined ? cancelSession(journal, site) : cancelTask(journal, taskId));
    survivors.push(...(await endCancelledJobs(journal, site, taskId)));
    return { survivors, earlierOutcome, exitCode: survivors.length > 0 ? EXIT.error : EXIT.ok };
  } finally {
    journal.close();
  }
}
