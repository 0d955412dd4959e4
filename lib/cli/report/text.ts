import { type SessionReport, type StepReport, type TaskReport, withSubtasks } from "../../inspect/report";
import type { TaskStatus } from "../../inspect/status";
import { describeSurvivors } from "../messages";
import { compactCount, plural, table } from "../plain-text";
import { describeUsage } from "../summary/agent";
import { describeNested } from "../summary/nested";
import { describeTally } from "../summary/summary";
import {
  byInterest,
  describeEnding,
  describeOutcome,
  describeRepeats,
  duration,
  kindName,
  megabytes,
  notesOn,
  percent,
  stepName,
} from "./wording";

const BAR_WIDTH = 30;
const MAX_TASKS = 30;
const LONGEST_STEPS = 5;

export function reportLines(report: SessionReport): string[] {
  const { sessionId, tasks, usage, cpuSeconds, peakMemoryMb } = report;
  const sections = [
    [
      `Session ${sessionId}: ${describeTally(tasks)}${describeUsage(usage, "; ")}`,
      `${describeOutcome(report)}.`,
      ...(peakMemoryMb > 0 ? [`CPU time ${duration(cpuSeconds)}, peak memory ${megabytes(peakMemoryMb)}.`] : []),
    ],
    timeLines(report),
    longestSteps(report),
    taskLines(tasks),
    describeNested(report, (nested) => nested.flatMap((task) => [`  ${task.id}  ${task.state}`, ...noteLines(task)])),
    describeSurvivors(report),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ["", ...lines] : lines));
}

function timeLines(report: SessionReport): string[] {
  const { time, elapsedSeconds } = report;
  if (elapsedSeconds === 0) return [];
  const rows = time
    .toSorted((a, b) => b.clockSeconds - a.clockSeconds)
    .map(({ kind, clockSeconds, taskSeconds }) => [
      kindName(kind),
      kind === "idle" ? "" : duration(taskSeconds),
      duration(clockSeconds),
      percent(clockSeconds, elapsedSeconds).padStart(4),
      "#".repeat(Math.round((BAR_WIDTH * clockSeconds) / elapsedSeconds)),
    ]);
  const repeats = describeRepeats(report);
  return [...table([["SPENT ON", "TASK TIME", "CLOCK"], ...rows]), ...(repeats ? [repeats] : [])];
}

function longestSteps({ tasks, projectSteps }: SessionReport): string[] {
  const owned = (id: string, steps: StepReport[]): { id: string; step: StepReport }[] =>
    steps.map((step) => ({ id, step }));
  const all = owned("(project)", projectSteps).concat(
    tasks.flatMap(withSubtasks).flatMap(({ id, steps }) => owned(id, steps)),
  );
  if (all.length < 2) return [];
  const rows = all
    .sort((a, b) => b.step.seconds - a.step.seconds)
    .slice(0, LONGEST_STEPS)
    .map(({ id, step }) => [
      `${id}, ${step.attempt === null ? "" : `attempt ${step.attempt}: `}${stepName(step)}`,
      duration(step.seconds),
      describeEnding(step),
    ]);
  return table([["LONGEST STEPS", "TIME", "ENDING"], ...rows]);
}

function taskLines(tasks: TaskReport[]): string[] {
  if (tasks.length === 0) return [];
  const listed = tasks.length > MAX_TASKS ? byInterest(tasks).slice(0, MAX_TASKS) : tasks;
  const rows = listed.map(({ id, state, attempts, seconds, usage, cpuSeconds, peakMemoryMb }) => [
    id,
    state,
    String(attempts),
    duration(seconds),
    usage.tokens > 0 ? compactCount(usage.tokens) : "",
    duration(cpuSeconds),
    megabytes(peakMemoryMb),
  ]);
  const [heading = "", ...lines] = table([["TASK", "STATE", "TRIES", "TIME", "TOKENS", "CPU", "MEMORY"], ...rows]);
  const rest = tasks.length - listed.length;
  return [
    heading,
    ...listed.flatMap((task, index) => [lines[index] ?? "", ...noteLines(task)]),
    ...(rest > 0 ? [`and ${plural(rest, "more task")}, which --html and --json list`] : []),
  ];
}

function noteLines(task: TaskStatus): string[] {
  return notesOn(task).map((note) => `    ${note}`);
}
