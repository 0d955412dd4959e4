// What the Markdown and the JUnit report quote about a task. All of it is users' and agents' text.
import { type SessionReport, withSubtasks } from "../../inspect/report";
import type { TaskStatus } from "../../inspect/status";
import { readHead } from "../../session/logs";
import { plainText } from "../plain-text";
import { worthShowing } from "../summary/nested";
import { readTails } from "./tails";

export const NOT_LANDED = "not landed";
const ANSWER_BYTES = 4000;

export interface TaskEntry {
  task: TaskStatus;
  sessionId: string;
  seconds: number;
  /** The end of the last log, for a task that did not complete. */
  tail?: string;
}

/** The session's own tasks, and then those of nested commands. */
export function reportEntriesOf(report: SessionReport): TaskEntry[] {
  const { tasks } = report;
  const { texts } = readTails({
    ...report,
    projectSteps: [],
    tasks: tasks.filter(({ state }) => state !== "completed"),
  });
  const own = tasks.map((task) => {
    const tail = withSubtasks(task)
      .flatMap(({ steps }) => steps.map((step) => texts.get(step)))
      .findLast(Boolean);
    return { task, sessionId: report.sessionId, seconds: task.seconds, tail: tail && plainText(tail) };
  });
  const nested = worthShowing(report).flatMap(({ sessionId, tasks }) =>
    tasks.map((task) => ({ task, sessionId, seconds: secondsOf(task) })),
  );
  return [...own, ...nested];
}

export function isUnfinished(task: TaskStatus): boolean {
  return reportedOutcomeOf(task) !== "completed";
}

/** The task's state, unless its work was refused when it was to land. */
export function reportedOutcomeOf({ state, landing }: TaskStatus): string {
  return state === "completed" && landing && landing.status !== "landed" ? NOT_LANDED : state;
}

export function answerOf({ answer }: TaskStatus): string {
  return answer === null ? "" : plainText(readHead(answer, ANSWER_BYTES)).trim();
}

/** What the report could not see, or confirm. */
export function doubtsOf({ survivors, nested }: SessionReport): string[] {
  return [
    ...survivors.map(({ pid, command }) => `not confirmed gone: ${pid} (${command})`),
    ...nested.flatMap(({ error }) => error ?? []),
  ].map(plainText);
}

function secondsOf({ startedAt, finishedAt }: TaskStatus): number {
  return startedAt && finishedAt ? (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000 : 0;
}
