// `oma agent status --watch`: another command's work, as it happens.
import { basename } from "node:path";
import { isBusy } from "../../inspect/activity";
import { goesBy } from "../../inspect/status";
import { Journal } from "../../journal/journal";
import type { TaskRecord } from "../../journal/state";
import { delay } from "../../process/wait";
import { HEARTBEAT_MS } from "../../session/heartbeat";
import { viewJournal } from "../../session/view";
import { describeIncident, taskOf } from "../event-lines";
import { isBroken, printLines, STDOUT } from "../output";
import { describeProgress } from "../progress";
import { describeTally } from "../summary/summary";
import type { LiveView } from "./live-view";
import { canDrawOn, isInForeground } from "./terminal";

/** Resolves once the work is over. With `names`, only tasks with such an id or agent are shown. */
export async function watch(folder: string, names: string[]): Promise<void> {
  const shows = ({ spec }: TaskRecord): boolean => names.length === 0 || names.some((name) => goesBy(name, spec));
  const journal = new Journal(folder, "read");
  let live: LiveView | undefined;
  const isLive = (): boolean => live !== undefined && !live.isClosed && isInForeground();
  try {
    const view = viewJournal(journal);
    if (!isBusy(view, { variables: process.env })) return;
    if (canDrawOn(STDOUT)) live = await openLiveView(journal, shows);
    const states = [...view.state.tasks.values()].filter(shows).map((task) => ({ state: view.stateOf(task) }));
    if (!isLive()) printLines([`Watching ${basename(folder)}: ${describeTally(states)}`]);

    journal.listeners.add((event) => {
      const task = journal.state.tasks.get(taskOf(event, journal.state) ?? "");
      const line = describeIncident(event) ?? describeProgress(event);
      if (line && task && shows(task) && !isLive()) printLines([`[${task.spec.id}] ${line}`]);
    });
    while (isBusy(viewJournal(journal), { variables: process.env }) && !isBroken(STDOUT)) await delay(HEARTBEAT_MS);
    // What a command wrote just before it left.
    journal.refresh();
  } finally {
    live?.close();
    journal.close();
  }
}

async function openLiveView(journal: Journal, shows: (task: TaskRecord) => boolean): Promise<LiveView> {
  return new (await import("./live-view")).LiveView(STDOUT, {
    journal,
    shows,
    now: Date.now,
    deadline: () => journal.state.deadline?.time ?? Infinity,
    stopping: ({ closure }) => closure && [`stopping: ${closure.detail}`],
  });
}
