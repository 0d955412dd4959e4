// The shape of `oma agent report --json`: the status, and the session's time on top.
import { resolve } from "node:path";
import { formatInstant } from "../config/time";
import type { StopReason } from "../journal/shapes";
import { NO_USAGE, type Usage } from "../journal/usage";
import type { SessionView } from "../session/view";
import { type SessionStatus, sessionStatus, type TaskStatus, toMegabytes } from "./status";
import { divideClock, SPAN_KINDS, type Span, type SpanKind, spanOfTree, spansOfTask } from "./timeline";

export interface SessionReport extends SessionStatus {
  /** From the session's start to the end of its last work, or to now. */
  elapsedSeconds: number;
  budgetSeconds: number | null;
  time: TimeShare[];
  /** Task time in attempts that were followed by another, back-off included. */
  repeatedSeconds: number;
  cpuSeconds: number;
  /** Of any one step. */
  peakMemoryMb: number;
  /** Steps that belong to no task, such as the project's setup. */
  projectSteps: StepReport[];
  tasks: TaskReport[];
}

export interface TimeShare {
  kind: SpanKind | "idle";
  /** Its share of `elapsedSeconds`. */
  clockSeconds: number;
  /** Summed over tasks, which may have run side by side. */
  taskSeconds: number;
}

export interface TaskReport extends TaskStatus {
  /** The sum of its steps and those of its subtasks. */
  seconds: number;
  steps: StepReport[];
  subtasks: TaskReport[];
}

export interface StepReport {
  kind: SpanKind;
  attempt: number | null;
  vendor: string | null;
  startedAt: string;
  /** From the session's start. */
  offsetSeconds: number;
  seconds: number;
  ending: Span["ending"];
  exitCode: number | null;
  stopReason: StopReason | null;
  reason: string | null;
  usage: Usage;
  cpuSeconds: number;
  peakMemoryMb: number;
  log: string | null;
}

export function sessionReport(view: SessionView): SessionReport {
  const { state } = view;
  const status = sessionStatus(view);
  const records = [...state.tasks.values()];
  const start = state.header?.at ?? view.now;
  const ofProject = [...state.trees.values()]
    .filter((tree) => !state.tasks.has(tree.start.task ?? ""))
    .map((tree) => spanOfTree(view, tree));
  const ofTasks = new Map(records.map((task) => [task.spec.id, spansOfTask(view, task)]));
  const spans = ofProject.concat([...ofTasks.values()].flat());
  const end = status.running
    ? Math.max(start, view.now)
    : spans.reduce((last, span) => Math.max(last, span.end), start);

  const toStep = (span: Span): StepReport => stepReport(span, view.folder, start);
  const spansOf = (id: string): Span[] => ofTasks.get(id) ?? [];
  const toTask = (task: TaskStatus): TaskReport => ({
    ...task,
    seconds: secondsIn(withSubtasks(task).flatMap(({ id }) => spansOf(id))),
    steps: spansOf(task.id).map(toStep),
    subtasks: task.subtasks.map(toTask),
  });
  const repeated = records.flatMap(({ spec, attempts }) =>
    spansOf(spec.id).filter(({ attempt = attempts }) => attempt < attempts),
  );
  const ends = [...state.trees.values()].flatMap(({ end }) => end ?? []);
  const { tasks, ...session } = status;
  return {
    ...session,
    elapsedSeconds: toSeconds(end - start),
    budgetSeconds: state.deadline ? toSeconds(Math.max(0, state.deadline.time - start)) : null,
    time: timeShares(spans, start, end),
    repeatedSeconds: secondsIn(repeated),
    cpuSeconds: toSeconds(ends.reduce((sum, { cpuMs = 0 }) => sum + cpuMs, 0)),
    peakMemoryMb: toMegabytes(ends.reduce((peak, { peakBytes = 0 }) => Math.max(peak, peakBytes), 0)),
    projectSteps: ofProject.map(toStep),
    tasks: tasks.map(toTask),
  };
}

/** The task, and then its candidates and the agent that resolved its conflict. */
export function withSubtasks<Task extends { subtasks: Task[] }>(task: Task): Task[] {
  return [task, ...task.subtasks.flatMap(withSubtasks)];
}

function timeShares(spans: Span[], start: number, end: number): TimeShare[] {
  const clock = divideClock(spans, start, end);
  return [...SPAN_KINDS, "idle" as const]
    .map((kind) => ({
      kind,
      clockSeconds: toSeconds(clock.get(kind) ?? 0),
      taskSeconds: secondsIn(spans.filter((span) => span.kind === kind)),
    }))
    .filter(({ clockSeconds, taskSeconds }) => clockSeconds > 0 || taskSeconds > 0);
}

function stepReport(
  { kind, start, end, ending, attempt, tree, reason }: Span,
  folder: string,
  origin: number,
): StepReport {
  const log = tree?.start.log;
  return {
    kind,
    attempt: attempt ?? null,
    vendor: tree?.start.vendor ?? null,
    startedAt: formatInstant(start),
    offsetSeconds: toSeconds(start - origin),
    seconds: toSeconds(end - start),
    ending,
    exitCode: tree?.exitedAt === undefined ? (tree?.end?.exitCode ?? null) : 0,
    stopReason: tree?.end?.stop ?? null,
    reason: reason ?? null,
    usage: tree?.usage ?? NO_USAGE,
    cpuSeconds: toSeconds(tree?.end?.cpuMs ?? 0),
    peakMemoryMb: toMegabytes(tree?.end?.peakBytes ?? 0),
    log: log === undefined ? null : resolve(folder, log),
  };
}

function secondsIn(spans: Span[]): number {
  return toSeconds(spans.reduce((sum, { start, end }) => sum + end - start, 0));
}

function toSeconds(ms: number): number {
  return Math.round(ms) / 1000;
}
