// The shape of `oma agent status --json`. Times are ISO 8601, and what is absent is null.
import { basename, resolve } from "node:path";
import { formatInstant } from "../config/time";
import type { StopReason } from "../journal/shapes";
import type { TaskRecord } from "../journal/state";
import { mainTasks, subtasksOf } from "../journal/subtasks";
import type { StepKind } from "../journal/trees";
import { addUsage, type Usage } from "../journal/usage";
import type { Worktree } from "../journal/worktrees";
import type { NamedProcess } from "../process/identity";
import { isUnderWay, type SessionView, type Survivor, type TaskState } from "../session/view";
import { type LandingStatus, landingOfTask } from "./landing";
import { type MessageStatus, messageStatuses } from "./messages";
import { type Nested, nestedWork } from "./nested";

export interface SessionStatus {
  sessionId: string;
  folder: string;
  startedAt: string | null;
  deadline: string | null;
  deadlineSource: string | null;
  stopReason: StopReason | null;
  /** Whether any command is at work in it. */
  running: boolean;
  spawns: number;
  usage: Usage;
  survivors: Survivor[];
  tasks: TaskStatus[];
  /** The tasks of commands that these tasks started, other than those in `tasks`. */
  nested: Nested<TaskStatus>[];
}

export interface TaskStatus {
  id: string;
  agent: string | null;
  vendor: string | null;
  state: TaskState;
  reason: string | null;
  stopReason: StopReason | null;
  attempts: number;
  exitCode: number | null;
  /** The latest. */
  step: StepKind | null;
  startedAt: string | null;
  finishedAt: string | null;
  usage: Usage;
  /** What `usage` is known to leave out. */
  uncounted: string[];
  cpuSeconds: number;
  peakMemoryMb: number;
  /** Of the latest step. */
  log: string | null;
  answer: string | null;
  /** The vendor's own id of the latest conversation. */
  conversationId: string | null;
  worktree: (Worktree & { diffstat: string | null }) | null;
  /** Left behind by a command that had exited, and stopped. */
  leftovers: NamedProcess[];
  spared: NamedProcess[];
  messages: MessageStatus[];
  landing: LandingStatus | null;
  /** The id of the candidate that won. */
  winner: string | null;
  /** Its candidates, and the agent that resolved a conflict for it. The task's `usage` includes theirs. */
  subtasks: TaskStatus[];
}

export function sessionStatus(
  view: SessionView,
  taskIds = mainTasks(view.state).map(({ spec }) => spec.id),
): SessionStatus {
  const { state, folder } = view;
  const isHeldByLimit = [...state.tasks.values()].some(({ finish }) => finish?.stop === "usage-limit");
  return {
    sessionId: basename(folder),
    folder,
    startedAt: instant(state.header?.at),
    deadline: instant(state.deadline?.time),
    deadlineSource: state.deadline?.source ?? null,
    stopReason: view.closure?.reason ?? (state.capped ? "quota" : isHeldByLimit ? "usage-limit" : null),
    running: view.liveOwners().length > 0,
    spawns: state.spawns,
    usage: state.usage,
    survivors: view.survivors(),
    tasks: taskIds.flatMap((id) => state.tasks.get(id) ?? []).map((task) => taskStatus(view, task)),
    nested: nestedWork(view, taskIds, taskStatus),
  };
}

function taskStatus(view: SessionView, task: TaskRecord): TaskStatus {
  const subtasks = subtasksOf(view.state, task).map((subtask) => taskStatus(view, subtask));
  const winner = subtasks.find(({ id }) => id === task.won?.winner);
  const { spec, finish, trees, worktree } = task;
  const state = view.stateOf(task);
  const latest = trees.findLast(({ start }) => start.step !== "git" || finish?.outcome !== "completed")?.start;
  const ends = trees.flatMap(({ end }) => end ?? []);
  const expiry = !finish && !isUnderWay(state) && state !== "crashed" ? view.stopOf(task) : undefined;
  const inFolder = (path?: string): string | null => (path === undefined ? null : resolve(view.folder, path));
  return {
    id: spec.id,
    agent: spec.agent ?? null,
    vendor: winner?.vendor ?? trees.findLast(({ start }) => start.vendor)?.start.vendor ?? spec.vendors?.[0] ?? null,
    state,
    reason:
      finish?.reason ??
      view.holdupOf(task)?.reason ??
      expiry?.detail ??
      (state === "crashed" ? "its oma command died" : null),
    stopReason: finish?.stop ?? expiry?.reason ?? null,
    attempts: task.attempts || subtasks.reduce((sum, { attempts }) => sum + attempts, 0),
    exitCode: finish?.exitCode ?? null,
    step: latest?.step ?? null,
    startedAt: instant(task.startedAt),
    finishedAt: instant(finish?.at),
    usage: subtasks.reduce((sum, { usage }) => addUsage(sum, usage), task.usage),
    uncounted: [...(task.uncounted ?? []), ...subtasks.flatMap(({ uncounted }) => uncounted)],
    cpuSeconds: ends.reduce((sum, end) => sum + (end.cpuMs ?? 0), 0) / 1000,
    peakMemoryMb: toMegabytes(ends.reduce((peak, end) => Math.max(peak, end.peakBytes ?? 0), 0)),
    log: inFolder(latest?.log),
    answer: inFolder(finish?.answer),
    conversationId: task.conversation?.id ?? null,
    worktree: worktree ? { ...worktree, diffstat: finish?.diffstat ?? null } : null,
    leftovers: ends.flatMap((end) => end.leftovers ?? []),
    spared: ends.flatMap((end) => end.spared ?? []),
    messages: messageStatuses(task),
    landing: landingOfTask(task),
    winner: winner?.id ?? null,
    subtasks,
  };
}

function instant(time: number | undefined): string | null {
  return time === undefined ? null : formatInstant(time);
}

export function toMegabytes(bytes: number): number {
  return Math.ceil(bytes / 2 ** 20);
}

/** On a command line, a task goes by its id or by its agent. */
export function goesBy(name: string, { id, agent }: { id: string; agent?: string | null }): boolean {
  return id === name || agent === name;
}
