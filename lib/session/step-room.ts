import type { TaskSpec } from "../journal/task-spec";
import { native, unlessExhausted } from "../process/native";
import type { Scope } from "./scope";

/** A keeper's socket and its output pipes. An agent or a worktree also asks git questions, and holds locks. */
const DESCRIPTORS = { command: 3, other: 10 };
/** For journals, logs being read, and keepers that are coming or going. */
const SET_ASIDE = 24;

/** Makes tasks wait their turn when the limit on open files would not let all of them run at once. */
export class Room {
  readonly #waiting: { needs: number; admit(): void }[] = [];
  #capacity?: number;
  #taken = 0;

  /** A task whose scope stops while it waits runs at once, since all that it will do is record the stop. */
  async hold<Result>(spec: TaskSpec, scope: Scope, task: () => Promise<Result>): Promise<Result> {
    const needs = spec.run !== undefined && !spec.isolated ? DESCRIPTORS.command : DESCRIPTORS.other;
    if (this.#waiting.length === 0 && this.#fits(needs)) this.#taken += needs;
    else await this.#queue(needs, scope);
    try {
      return await task();
    } finally {
      this.#taken -= needs;
      while (this.#waiting[0] && this.#fits(this.#waiting[0].needs)) this.#waiting.shift()?.admit();
    }
  }

  async #queue(needs: number, scope: Scope): Promise<void> {
    let isAdmitted = false;
    const take = (): void => {
      if (!isAdmitted) this.#taken += needs;
      isAdmitted = true;
    };
    const turn = new Promise<void>((done) => {
      const admit = (): void => {
        take();
        done();
      };
      this.#waiting.push({ needs, admit });
    });
    await scope.until(turn);
    take();
  }

  /** One task always runs. */
  #fits(needs: number): boolean {
    if (this.#taken === 0) return true;
    this.#capacity ??= (unlessExhausted(() => native().spareDescriptors()) ?? 0) - SET_ASIDE;
    return this.#taken + needs <= this.#capacity;
  }
}
