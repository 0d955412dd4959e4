import type { JournalEvent } from "../../journal/events";
import type { SessionState, TaskRecord } from "../../journal/state";
import { isUnderWay, type SessionView, type TaskState } from "../../session/view";
import { taskOf } from "../event-lines";

/** Who gets a row first when they do not all fit. */
const GROUPS = ["running", "unfinished", "pending", "completed"] as const;

export type Group = (typeof GROUPS)[number];

export function groupOf(state: TaskState): Group {
  if (state === "pending") return "pending";
  if (isUnderWay(state)) return "running";
  return state === "completed" ? state : "unfinished";
}

interface Place {
  order: number;
  state: TaskState;
}

/** Keeps tasks sorted by state as events come, so that a frame never has to look at them all. */
export class Board {
  readonly counts = new Map<TaskState, number>();
  readonly #places = new Map<string, Place>();
  readonly #groups: Record<Group, Set<string>> = {
    running: new Set(),
    unfinished: new Set(),
    pending: new Set(),
    completed: new Set(),
  };
  readonly #changed = new Set<string>();
  #circumstances?: string;

  constructor(readonly shows: (task: TaskRecord) => boolean) {}

  get size(): number {
    return this.#places.size;
  }

  hear(event: JournalEvent, state: SessionState): void {
    if (event.type === "tasks") for (const { id } of event.specs) this.#changed.add(id);
    if (event.type === "claim") for (const id of event.tasks) this.#changed.add(id);
    const id = taskOf(event, state);
    if (id !== undefined) this.#changed.add(id);
  }

  update(view: SessionView): void {
    // A stop, or the death of a command, changes tasks without an event for each.
    const circumstances = [view.closure?.reason, view.state.stop?.at, ...view.liveOwners()].join();
    const ids = circumstances === this.#circumstances ? this.#changed : view.state.tasks.keys();
    this.#circumstances = circumstances;
    for (const id of ids) {
      const task = view.state.tasks.get(id);
      if (task && (this.#places.has(id) || this.shows(task))) this.#place(id, view.stateOf(task));
    }
    this.#changed.clear();
  }

  /** The tasks that matter most, in the order of their definition. */
  pick(count: number): { id: string; state: TaskState }[] {
    const picked: (Place & { id: string })[] = [];
    for (const group of GROUPS) {
      for (const id of this.#groups[group]) {
        const place = this.#places.get(id);
        if (!place || picked.length >= count) break;
        picked.push({ id, ...place });
      }
    }
    return picked.sort((a, b) => a.order - b.order);
  }

  #place(id: string, state: TaskState): void {
    const earlier = this.#places.get(id);
    if (earlier?.state === state) return;
    if (earlier) {
      this.#groups[groupOf(earlier.state)].delete(id);
      this.#count(earlier.state, -1);
    }
    this.#places.set(id, { order: earlier?.order ?? this.#places.size, state });
    this.#groups[groupOf(state)].add(id);
    this.#count(state, 1);
  }

  #count(state: TaskState, change: number): void {
    const count = (this.counts.get(state) ?? 0) + change;
    if (count > 0) this.counts.set(state, count);
    else this.counts.delete(state);
  }
}
