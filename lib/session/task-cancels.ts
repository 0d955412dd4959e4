import type { SessionState } from "../journal/state";
import { TASK_CANCELLED } from "../journal/stops";
import type { Ledger } from "./ledger";
import type { Scope } from "./scope";

/** Turns the cancel of one task, from whichever command, into the end of that task's scope. */
export class TaskCancels {
  readonly #taskOfScope = new Map<Scope, string>();
  readonly #ledger: Ledger;
  readonly #state: SessionState;

  constructor(ledger: Ledger, state: SessionState) {
    this.#ledger = ledger;
    this.#state = state;
  }

  /** Makes a cancel of the task end `scope`. Returns how to undo that. */
  bind(task: string, scope: Scope): () => void {
    this.#taskOfScope.set(scope, task);
    if (this.#isRequested(task)) scope.end(TASK_CANCELLED);
    return () => this.#taskOfScope.delete(scope);
  }

  /** Stops a task that is under way in this process, even if that cannot be recorded. */
  cancel(task: string): void {
    this.#ledger.record({ type: "cancel", task });
    void this.#ledger.flush();
    for (const [scope, bound] of this.#taskOfScope) if (bound === task) scope.end(TASK_CANCELLED);
  }

  obeyJournal(): void {
    if (!this.#state.hasTaskCancels) return;
    for (const [scope, task] of this.#taskOfScope) if (this.#isRequested(task)) scope.end(TASK_CANCELLED);
  }

  #isRequested(task: string): boolean {
    return this.#state.tasks.get(task)?.cancelRequested === true;
  }
}
