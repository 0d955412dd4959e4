import { type Journal, readSession } from "../journal/journal";
import { asSurvivor, describeQueueing } from "../journal/remote";
import type { Outcome } from "../journal/shapes";
import type { SessionState, TaskRecord } from "../journal/state";
import { outcomeOf, type Stop, TASK_CANCELLED, TIMEOUT } from "../journal/stops";
import type { TreeRecord } from "../journal/trees";
import type { NamedProcess } from "../process/identity";
import { moment } from "../process/scans";
import { closure } from "./admission";
import { isOwnerAlive } from "./presence";
import { remainsOf } from "./recorded-tree";

export type TaskState = Outcome | "pending" | "running" | Holdup["state"] | "crashed";

/** Why a task that is under way runs nothing now: an engine has not started its job, or its vendor is at a limit. */
export interface Holdup {
  state: "queued" | "waiting";
  reason: string;
}

export function isUnderWay(state: TaskState): boolean {
  return state === "running" || state === "queued" || state === "waiting";
}

export interface Survivor extends NamedProcess {
  task: string | null;
}

export function viewSession(folder: string): SessionView {
  return new SessionView(folder, readSession(folder));
}

/** After reading what is new. */
export function viewJournal(journal: Journal): SessionView {
  journal.refresh();
  return new SessionView(journal.folder, journal.state);
}

/** A journal's state together with what only the OS knows: who is still alive. Good for one moment. */
export class SessionView {
  readonly closure?: Stop;
  readonly takenAt: number = moment();
  readonly #liveness = new Map<string | undefined, boolean>();

  constructor(
    readonly folder: string,
    readonly state: SessionState,
    readonly now = Date.now(),
  ) {
    this.closure = closure(state, now);
  }

  isAlive(owner: string | undefined): boolean {
    const alive = this.#liveness.get(owner) ?? isOwnerAlive(this.folder, this.state.owners.get(owner ?? ""));
    this.#liveness.set(owner, alive);
    return alive;
  }

  liveOwners(): string[] {
    return [...this.state.owners.keys()].filter((owner) => this.isAlive(owner));
  }

  /** Why a task may not go on. A run that a nested command began can have a deadline of its own. */
  stopOf({ cancelRequested, begun }: TaskRecord): Stop | undefined {
    if (cancelRequested) return TASK_CANCELLED;
    return this.closure ?? (this.now >= (begun?.expiresAt ?? Infinity) ? TIMEOUT : undefined);
  }

  /** Some command, or the caller of `begin`, has it in hand. */
  isTaken(task: TaskRecord): boolean {
    if (task.finish) return false;
    return task.begun ? !this.stopOf(task) : this.isAlive(task.owner);
  }

  holdupOf(task: TaskRecord): Holdup | undefined {
    if (task.finish || !this.isAlive(task.owner)) return undefined;
    const { wait, owner = "" } = task;
    const joinedAt = this.state.owners.get(owner)?.join.at ?? 0;
    if (wait && wait.at >= joinedAt && this.now < wait.until) return { state: "waiting", reason: wait.reason };
    const queueing = describeQueueing(task);
    return queueing === undefined ? undefined : { state: "queued", reason: queueing };
  }

  stateOf(task: TaskRecord): TaskState {
    if (task.finish) return task.finish.outcome;
    const holdup = this.holdupOf(task);
    if (holdup) return holdup.state;
    const isAtWork = this.isAlive(task.owner) && task.trees.some((tree) => !tree.end);
    if (isAtWork) return "running";
    if (task.cancelRequested) return "cancelled";
    // A deadline that passed after a crash does not explain the crash.
    const crashedFirst = task.startedAt !== undefined && !task.begun && !this.isAlive(task.owner) && !this.state.stop;
    const stop = this.stopOf(task);
    if (stop && !crashedFirst) return outcomeOf(stop);
    if (task.startedAt === undefined) return this.isTaken(task) ? "pending" : "interrupted";
    return this.isTaken(task) ? "running" : "crashed";
  }

  /** Not confirmed empty, and no longer looked after by the command that started it. */
  isAbandoned(tree: TreeRecord): boolean {
    return this.state.openTrees.has(tree) && (tree.end !== undefined || !this.isAlive(tree.start.owner));
  }

  remainsOf(tree: TreeRecord): NamedProcess[] {
    return remainsOf(this.state, tree, this.takenAt);
  }

  survivors(): Survivor[] {
    if (this.state.copiedFrom !== undefined) return [];
    const jobs = [...this.state.remoteJobs.values()].filter(
      (job) => job.failure !== undefined || !this.isAlive(job.start.owner),
    );
    const processes: Survivor[] = [...this.state.openTrees]
      .filter((tree) => this.isAbandoned(tree))
      .flatMap((tree) => this.remainsOf(tree).map((found) => ({ ...found, task: tree.start.task ?? null })));
    return processes.concat(jobs.map(asSurvivor));
  }
}
