import type { CallSite } from "../config/call-site";
import { EXIT } from "../errors";
import { enclosesCaller, isBusy } from "../inspect/activity";
import { awaitsLanding } from "../inspect/landing";
import { Journal } from "../journal/journal";
import { exitCodeOf } from "../journal/stops";
import { findSessionFolder } from "../journal/store/locations";
import { mainTasks } from "../journal/subtasks";
import { pollUntil } from "../process/wait";
import { type SessionView, viewJournal } from "../session/view";

/** Resolves once no command is at work in the session, and no begun run is open. */
export async function wait(site: CallSite, sessionId: string): Promise<{ view: SessionView; exitCode: number }> {
  const journal = new Journal(findSessionFolder(site, sessionId), "read");
  try {
    await pollUntil(() => !isBusy(viewJournal(journal), site), Infinity);
    const view = viewJournal(journal);
    return { view, exitCode: exitCodeOfSession(view, site) };
  } finally {
    journal.close();
  }
}

/** What the commands that ran the session's tasks exited with: the latest failure, if any task is unfinished. */
function exitCodeOfSession(view: SessionView, site: CallSite): number {
  const { state } = view;
  const unfinished = mainTasks(state).filter(
    (task) => (view.stateOf(task) !== "completed" || awaitsLanding(task)) && !enclosesCaller(view, task.owner, site),
  );
  if (unfinished.length === 0) return view.survivors().length > 0 ? EXIT.error : EXIT.ok;
  const leaves = unfinished.flatMap((task) => state.owners.get(task.owner ?? "")?.leave ?? []);
  const latest = leaves
    .filter(({ exitCode }) => exitCode)
    .sort((a, b) => a.at - b.at)
    .at(-1);
  return latest?.exitCode ?? (view.closure ? exitCodeOf(view.closure) : EXIT.failed);
}
