import { EXIT } from "../errors";
import { Journal } from "../journal/journal";
import { exitCodeOf } from "../journal/stops";
import { pollUntil } from "../process/wait";
import { type SessionView, viewJournal } from "../session/view";

/** Resolves once no command is at work in the session, and no begun run is open. */
export async function waitForSession(folder: string): Promise<SessionView> {
  const journal = new Journal(folder, "read");
  try {
    await pollUntil(() => !isBusy(viewJournal(journal)), Infinity);
    return viewJournal(journal);
  } finally {
    journal.close();
  }
}

/** An agent that waits for its own session would otherwise wait for itself. */
function enclosesUs({ state }: SessionView, owner: string | undefined): boolean {
  const markers = (process.env.OMA_EXECUTION_OWNER ?? "").split(",");
  return owner !== undefined && markers.some((tree) => state.trees.get(tree)?.start.owner === owner);
}

export function isBusy(view: SessionView): boolean {
  const others = view.liveOwners().filter((owner) => !enclosesUs(view, owner));
  return others.length > 0 || [...view.state.tasks.values()].some((task) => task.begun && view.isTaken(task));
}

/** What the commands that ran its tasks exited with: the latest failure, if any task is unfinished. */
export function exitCodeOfSession(view: SessionView): number {
  const { state } = view;
  const unfinished = [...state.tasks.values()].filter(
    (task) => view.stateOf(task) !== "completed" && !enclosesUs(view, task.owner),
  );
  if (unfinished.length === 0) return view.survivors().length > 0 ? EXIT.error : EXIT.ok;
  const leaves = unfinished.flatMap((task) => state.owners.get(task.owner ?? "")?.leave ?? []);
  const latest = leaves
    .filter(({ exitCode }) => exitCode)
    .sort((a, b) => a.at - b.at)
    .at(-1);
  return latest?.exitCode ?? (view.closure ? exitCodeOf(view.closure) : EXIT.failed);
}
