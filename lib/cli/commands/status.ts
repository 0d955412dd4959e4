import { type Command, Option } from "commander";
import { formatDuration } from "../../config/time";
import { EXIT, errorMessage, OmaError } from "../../errors";
import { goesBy, type SessionStatus, sessionStatus } from "../../inspect/status";
import { describeCopy } from "../../journal/store/deed";
import { sessionsOf, storeOf } from "../../journal/store/locations";
import { viewSession } from "../../session/view";
import { folderOfSession, onRun, siteOf } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, say } from "../output";
import { table } from "../plain-text";
import { describeTally, summaryLines } from "../summary/summary";

export function define(command: Command): void {
  command
    .description("list the sessions, or one session's tasks")
    .argument("[session]", "show its tasks")
    .argument("[agents...]", "print one agent:state line for each")
    .addOption(
      new Option("--watch", "follow a session, by default the latest, until its work is over").conflicts("json"),
    );
  const examples = [
    "oma agent status",
    "oma agent status --watch",
    "oma agent status release-7 --json",
    "oma agent status release-7 backend docs",
  ];
  onRun(addReportOptions(command), examples, status);
}

async function status(
  flags: ReportFlags & { watch?: boolean },
  id: string | undefined,
  agents: string[],
): Promise<number> {
  if (id === undefined && !flags.watch) return listSessions(flags);
  const folder = id === undefined ? latestSessionFolder(flags) : folderOfSession(flags, id);
  if (flags.watch) await (await import("../live/watch")).watch(folder, agents);
  const view = viewSession(folder);
  const found = sessionStatus(view);
  if (flags.json) {
    printJson({
      ...found,
      tasks: found.tasks.filter((task) => agents.length === 0 || agents.some((name) => goesBy(name, task))),
    });
  } else if (agents.length > 0) {
    printLines(agents.map((name) => `${name}:${stateOfAgent(found.tasks.filter((task) => goesBy(name, task)))}`));
  } else {
    const [heading = "", ...rest] = summaryLines(view, found);
    printLines([heading, `Deadline: ${describeDeadline(found, view.now)}`, ...rest]);
  }
  if (view.state.copiedFrom !== undefined) say(describeCopy(folder, view.state.copiedFrom));
  return EXIT.ok;
}

/** An agent with several tasks is running until all are over; then its latest counts. */
function stateOfAgent(tasks: SessionStatus["tasks"]): string {
  return (tasks.find(({ state }) => state === "running") ?? tasks.at(-1))?.state ?? "unknown";
}

function describeDeadline({ deadline, deadlineSource, stopReason }: SessionStatus, now: number): string {
  const stop = stopReason ? `; stopped: ${stopReason}` : "";
  if (deadline === null) return `none${stop}`;
  const left = Date.parse(deadline) - now;
  return `${deadline}, from ${deadlineSource}${left > 0 ? ` (in ${formatDuration(left)})` : ""}${stop}`;
}

/** Oldest first. A damaged one is reported and left out. */
function readSessions(folders: string[]): SessionStatus[] {
  const sessions = folders.flatMap((folder) => {
    try {
      return sessionStatus(viewSession(folder));
    } catch (error) {
      say(errorMessage(error));
      return [];
    }
  });
  return sessions.sort((a, b) => ((a.startedAt ?? "") < (b.startedAt ?? "") ? -1 : 1));
}

function latestSessionFolder(flags: ReportFlags): string {
  const site = siteOf(flags);
  const sessions = readSessions(sessionsOf(site));
  const latest = sessions.findLast(({ running }) => running) ?? sessions.at(-1);
  if (!latest) throw new OmaError(`no session to watch in ${storeOf(site)}`);
  return latest.folder;
}

function listSessions(flags: ReportFlags): number {
  const folders = sessionsOf(siteOf(flags));
  const sessions = readSessions(folders);
  if (flags.json) printJson({ sessions });
  else if (sessions.length > 0)
    printLines(table([["SESSION", "STARTED", "DEADLINE", "STATE", "TASKS"], ...sessions.map(rowOf)]));
  else if (folders.length === 0) say("no sessions yet");
  return sessions.length < folders.length ? EXIT.error : EXIT.ok;
}

function rowOf({ sessionId, startedAt, deadline, running, stopReason, survivors, tasks }: SessionStatus): string[] {
  const short = (instant: string | null): string => instant?.replace(/\.\d+Z$/, "Z") ?? "none";
  const isDone = tasks.length > 0 && tasks.every(({ state }) => state === "completed");
  const state = running ? "running" : isDone ? "done" : (stopReason ?? "open");
  return [
    sessionId,
    short(startedAt),
    short(deadline),
    survivors.length > 0 ? `${state}, survivors` : state,
    describeTally(tasks),
  ];
}
