import type { TaskSpec } from "../../journal/task-spec";
import { Latch } from "../../process/wait";
import type { Scope } from "../../session/scope";

/** Keeps a job to its `concurrency`. A task that waits for a usage limit lends its slot to one that can work meanwhile. */
export class Slots {
  readonly #count: number;
  readonly #isHeldBack: (spec: TaskSpec) => boolean;
  readonly #working = new Set<string>();
  readonly #lenders = new Set<string>();
  /** Lenders whose wait is over. They come before the tasks that have not started. */
  readonly #returning = new Map<string, Latch>();
  readonly #queued = new Map<TaskSpec, Latch>();

  /** `isHeldBack` says whether a task would only have to wait too. */
  constructor(count: number, isHeldBack: (spec: TaskSpec) => boolean) {
    this.#isHeldBack = isHeldBack;
    this.#count = count;
  }

  async hold<Result>(spec: TaskSpec, task: () => Promise<Result>): Promise<Result> {
    const turn = new Latch();
    this.#queued.set(spec, turn);
    this.#fill();
    await turn.opened;
    try {
      return await task();
    } finally {
      this.#working.delete(spec.id);
      this.#fill();
    }
  }

  /** Returns when `wait` has, and the task has a slot again or has been stopped. A subtask has no slot to lend. */
  async lend(id: string, scope: Scope, wait: () => Promise<void>): Promise<void> {
    if (!this.#working.delete(id)) return wait();
    this.#lenders.add(id);
    this.#fill();
    await wait();
    const turn = new Latch();
    this.#lenders.delete(id);
    this.#returning.set(id, turn);
    this.#fill();
    await scope.until(turn.opened);
    this.#returning.delete(id);
  }

  #fill(): void {
    for (const [id, turn] of this.#returning) {
      if (this.#working.size >= this.#count) return;
      this.#returning.delete(id);
      this.#admit(id, turn);
    }
    for (const [spec, turn] of this.#queued) {
      if (this.#working.size >= this.#count) return;
      const areOnlyLentOnesFree = this.#working.size + this.#lenders.size >= this.#count;
      if (areOnlyLentOnesFree && this.#isHeldBack(spec)) continue;
      this.#queued.delete(spec);
      this.#admit(spec.id, turn);
    }
  }

  #admit(id: string, turn: Latch): void {
    this.#working.add(id);
    turn.open();
  }
}
