import type { Landing } from "../../journal/landing";
import type { TaskRecord } from "../../journal/state";
import type { LandOrder } from "./order";

export type Result = Omit<Landing, "task">;

/** What has become of the tasks of one order so far. The first result for a task stands. */
export class Results {
  readonly #order: LandOrder;
  readonly #byTask = new Map<string, Landing>();

  constructor(order: LandOrder) {
    this.#order = order;
  }

  /** In the order of the tasks. */
  get all(): Landing[] {
    return this.#order.tasks.flatMap(({ spec }) => this.#byTask.get(spec.id) ?? []);
  }

  of({ spec }: TaskRecord): Landing | undefined {
    return this.#byTask.get(spec.id);
  }

  settle(task: TaskRecord, result: Result): void {
    if (this.of(task)) return;
    const landing = { task: task.spec.id, ...result };
    this.#byTask.set(task.spec.id, landing);
    this.#order.record(landing);
  }
}
