import { resolve } from "node:path";
import { LIMITS } from "../config/limits";
import { EXIT } from "../errors";
import { sessionStatus } from "../inspect/status";
import type { SessionState, TaskRecord } from "../journal/state";
import { exitCodeOf, outcomeOf, type Stop, TASK_CANCELLED } from "../journal/stops";
import { candidatesOf } from "../journal/subtasks";
import type { TaskSpec } from "../journal/task-spec";
import type { TreeRecord } from "../journal/trees";
import type { Observer } from "../operations/observer";
import { readHead } from "../session/logs";
import type { Session } from "../session/session";
import { SessionView } from "../session/view";
import { Refusal } from "../tasks/run/assignment";
import type { RunResult, TaskResult } from "./types";

/** One call of the library that runs tasks. It follows the operation, and then tells what this call got done. */
export class Call implements Observer {
  readonly notices: string[] = [];
  readonly #session: Session;
  readonly #signal?: AbortSignal;
  /** A task that is run again keeps its history, which is no part of this call's result. */
  readonly #before = new Map<string, { attempts: number; trees: Set<TreeRecord> }>();
  /** Why nothing was admitted. */
  #refusal?: Stop;

  constructor(session: Session, signal?: AbortSignal) {
    this.#session = session;
    // A signal of its own, because Node warns when more than ten calls listen to one.
    this.#signal = signal && AbortSignal.any([signal]);
  }

  readonly notice = (message: string): void => {
    this.notices.push(message);
  };

  onWork({ state, taskCancels }: Session, specs: TaskSpec[]): () => void {
    for (const { id } of specs) {
      const task = state.tasks.get(id);
      this.#before.set(id, {
        attempts: task ? attemptsOf(state, task) : 0,
        trees: new Set(task && treesOf(state, task)),
      });
    }
    const cancel = (): void => {
      for (const { id } of specs) if (!state.tasks.get(id)?.finish) taskCancels.cancel(id);
    };
    if (this.#signal?.aborted) cancel();
    this.#signal?.addEventListener("abort", cancel);
    return () => this.#signal?.removeEventListener("abort", cancel);
  }

  /** Gives nothing if the session takes no more work: that is a result, not an error. */
  async unlessRefused<Result>(operation: () => Promise<Result>): Promise<Result | undefined> {
    this.#refusal = this.#session.scope.stop ?? (this.#signal?.aborted ? TASK_CANCELLED : undefined);
    if (this.#refusal) return undefined;
    try {
      return await operation();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#refusal = error.stop;
      return undefined;
    }
  }

  /** Of the one task that this call has run. */
  runResult(id = this.#before.keys().next().value): RunResult {
    const { folder, state } = this.#session;
    const task = state.tasks.get(id ?? "");
    if (id === undefined || !task?.finish) return this.unfinishedResult();
    const before = this.#before.get(id);
    const trees = before ? treesOf(state, task).filter((tree) => !before.trees.has(tree)) : [];
    const log = trees.findLast(({ start }) => start.step === "command" || start.step === "agent")?.start.log;
    const survivors = trees.flatMap(({ end }) => end?.survivors ?? []);
    const { outcome, exitCode, stop, reason } = task.finish;
    return {
      state: outcome,
      exitCode: exitCode || (survivors.length > 0 ? EXIT.error : EXIT.ok),
      stopReason: stop,
      reason,
      attempts: before ? attemptsOf(state, task) - before.attempts : 0,
      log: log && resolve(folder, log),
      survivors,
    };
  }

  taskResults(ids: string[]): TaskResult[] {
    const { folder, state, clock } = this.#session;
    return sessionStatus(new SessionView(folder, state, clock.now()), ids).tasks.map((status) => ({
      ...this.runResult(status.id),
      ...(!state.tasks.get(status.id)?.finish && {
        state: "blocked" as const,
        exitCode: EXIT.failed,
        stopReason: undefined,
        reason: `it is ${status.state}`,
      }),
      id: status.id,
      answer: status.answer === null ? undefined : readHead(status.answer, LIMITS.fileBytes),
      usage: status.usage,
      branch: status.worktree?.branch,
      landing: status.landing ?? undefined,
    }));
  }

  /** For work that was refused, or whose end could not be recorded. */
  unfinishedResult(): RunResult {
    const stop = this.#refusal ?? { reason: "error", detail: this.#session.ledger.failure ?? "nothing ran" };
    const { reason: stopReason, detail: reason } = stop;
    return { state: outcomeOf(stop), exitCode: exitCodeOf(stop), stopReason, reason, attempts: 0, survivors: [] };
  }
}

function attemptsOf(state: SessionState, task: TaskRecord): number {
  return candidatesOf(state, task.spec.id).reduce((sum, { attempts }) => sum + attempts, task.attempts);
}

/** With those of its candidates. The winner's come last, so that the latest log is the winner's. */
function treesOf(state: SessionState, task: TaskRecord): TreeRecord[] {
  const rank = ({ spec }: TaskRecord): number => Number(spec.id === task.won?.winner);
  const candidates = candidatesOf(state, task.spec.id).sort((a, b) => rank(a) - rank(b));
  return [...candidates, task].flatMap(({ trees }) => trees);
}
