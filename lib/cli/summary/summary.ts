import { join } from "node:path";
import { formatDuration } from "../../config/time";
import type { SessionStatus, TaskStatus } from "../../inspect/status";
import { holdsSession, LOGS } from "../../journal/store/locations";
import { describeWayForward } from "../../operations/way-forward";
import { readHead, sizeOf, stderrLogOf } from "../../session/logs";
import { isUnderWay, type SessionView } from "../../session/view";
import { describeRemains, describeSurvivors } from "../messages";
import { oneLine, plural, table } from "../plain-text";
import { describeUncounted, describeUsage } from "./agent";
import { describeLanding } from "./landing";
import { describeMessages } from "./messages";
import { describeNested } from "./nested";
import { describeWorktree, offerWork } from "./worktree";

const ANSWER_PREVIEW_BYTES = 200;

/** What each task got done, why it stopped, where its logs are, and how to go on. */
export function summaryLines(view: SessionView, status: SessionStatus): string[] {
  const { tasks } = status;
  return [
    `Session ${status.sessionId}: ${describeTally(tasks)}${describeUsage(status.usage, "; ")}`,
    ...taskLines(tasks, view.now),
    ...describeNested(status, (nested) => taskLines(nested, view.now)),
    ...describeSurvivors(status),
    `Logs: ${join(status.folder, LOGS)}`,
    // No command can do anything with a session that was deleted.
    ...(holdsSession(status.folder) ? [...offerWork(view, status), ...wayForward(view, status)] : []),
  ];
}

function taskLines(tasks: TaskStatus[], now: number): string[] {
  const heads = table(tasks.map((task) => [task.id, task.state, describeEffort(task, now)]));
  return tasks.flatMap((task, index) => [
    `  ${heads[index]}`,
    ...details(task).map((line) => `      ${line}`),
    ...taskLines(task.subtasks, now).map((line) => `    ${line}`),
  ]);
}

export function describeTally(tasks: Pick<TaskStatus, "state">[]): string {
  const counts = new Map<string, number>();
  for (const { state } of tasks) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].map(([state, count]) => `${count} ${state}`).join(", ") || "no tasks";
}

function describeEffort({ attempts, startedAt, finishedAt, state, step, usage }: TaskStatus, now: number): string {
  if (startedAt === null) return "";
  const end = finishedAt === null ? (isUnderWay(state) ? now : undefined) : Date.parse(finishedAt);
  const time = end === undefined ? "" : `, ${formatDuration(end - Date.parse(startedAt))}`;
  return `${plural(attempts, "attempt")}${time}${describeUsage(usage, ", ")}${state === "running" && step ? `, in ${step}` : ""}`;
}

function details(task: TaskStatus): string[] {
  const { reason, answer, log, state } = task;
  const said = answer === null || answer.endsWith(".json") ? "" : oneLine(readHead(answer, ANSWER_PREVIEW_BYTES));
  return [
    reason && oneLine(reason),
    said && `answer: ${said}`,
    ...describeMessages(task.messages),
    ...describeUncounted(task.uncounted),
    ...describeRemains(task),
    ...describeWorktree(task),
    ...describeLanding(task),
    ...(state !== "completed" && log ? logsWorthReading(log) : []).map((path) => `log: ${path}`),
  ].filter((line): line is string => Boolean(line));
}

/** An agent's error is often on its stderr alone. */
function logsWorthReading(log: string): string[] {
  const written = [log, stderrLogOf(log)].filter((path) => sizeOf(path) > 0);
  return written.length > 0 ? written : [log];
}

function wayForward(view: SessionView, { tasks, running }: SessionStatus): string[] {
  const isDone = ({ state, landing }: TaskStatus): boolean =>
    state === "completed" && (landing?.status ?? "landed") === "landed";
  // Commands that still run in a closed session are on their way out, and will finish nothing more.
  if ((running && !view.closure) || tasks.every((task) => isDone(task) || isUnderWay(task.state))) return [];
  const line = describeWayForward(view, { cwd: process.cwd(), variables: process.env });
  return line ? [line] : [];
}
