import { resolve } from "node:path";
import { EXIT } from "../../errors";
import type { SessionState } from "../../journal/state";
import { candidateId, candidatesOf } from "../../journal/subtasks";
import type { TaskSpec } from "../../journal/task-spec";
import type { Attempt } from "./attempt";
import type { Performer } from "./performer";
import { assignSubtasks } from "./subtasks";
import { runTask, type TaskContext } from "./task-run";
import { blocked, type Setback, stopped, type Verdict } from "./verdict";

/**
 * Carries out a task that has `candidates`. Each candidate is a subtask, with its own worktree and retries. The
 * first to complete is merged into the task's worktree, so all that reads the task's branch sees the winner's work.
 */
export class CandidateRace implements Performer {
  answer?: string;
  readonly #context: TaskContext;
  readonly #setbacks: Setback[] = [];

  constructor(context: TaskContext) {
    this.#context = context;
  }

  /** Each candidate has a vendor of its own, and so a cap of its own. */
  foreseeRefusal(): undefined {}

  async perform(attempt: Attempt): Promise<Verdict> {
    const { session, spec, scope } = attempt;
    const isResumed = this.#context.historyOf !== undefined;
    const candidates = findEntrants(session.state, spec, isResumed);
    await assignSubtasks(session, candidates, { isResumed });
    const winner = await this.#race(attempt, candidates);
    if (winner) return this.#adopt(attempt, winner);
    return scope.stop ? stopped(scope.stop, "(before a candidate had passed)") : this.#explainDefeat();
  }

  async #race({ session, scope: taskScope }: Attempt, candidates: TaskSpec[]): Promise<TaskSpec | undefined> {
    const scope = taskScope.child();
    let winner: TaskSpec | undefined;
    const run = async (candidate: TaskSpec): Promise<void> => {
      const verdict = await runTask({ ...this.#context, scope }, candidate);
      if (verdict.outcome === "completed") {
        winner ??= candidate;
        scope.end({ reason: "cancelled", detail: `${winner.id} passed first` });
      } else {
        this.#setbacks.push(verdict);
      }
    };
    // After a resume, no agent is paid for again while finished work waits only for its checks.
    const finalists = candidates.filter(({ id }) => session.state.tasks.get(id)?.worked);
    await Promise.all(finalists.map(run));
    await Promise.all(candidates.filter((candidate) => !finalists.includes(candidate)).map(run));
    scope.dispose();
    await session.ledger.flush();
    return winner;
  }

  /** Preparing a worktree again merges what its task needs. */
  async #adopt({ session, spec, scope }: Attempt, winner: TaskSpec): Promise<Verdict> {
    session.ledger.record({ type: "won", skippable: true, task: spec.id, winner: winner.id });
    const { answer } = session.state.tasks.get(winner.id)?.finish ?? {};
    this.answer = answer && resolve(session.folder, answer);
    const merged = await this.#context.createWorkplace({ ...spec, needs: [winner.id] }, scope).prepare();
    return merged.outcome === "completed" ? { ...merged, reason: `${winner.id} won` } : { ...merged, next: "give-up" };
  }

  /** Candidates that all met one fate, such as a cap, pass it on to the task. */
  #explainDefeat(): Setback {
    const setbacks = this.#setbacks;
    const reason = "no candidate passed";
    const [first = blocked(reason)] = setbacks;
    if (setbacks.every(({ outcome }) => outcome === first.outcome)) return { ...first, reason, next: "give-up" };
    return { outcome: "failed", exitCode: EXIT.failed, reason, cause: "exit", next: "give-up" };
  }
}

/** A resume goes on with the latest race, or with its winner alone. A task that is given again gets new candidates. */
function findEntrants(state: SessionState, spec: TaskSpec, isResumed: boolean): TaskSpec[] {
  const { candidates = [], timeoutMs: _coversAll, ...shared } = spec;
  const earlier = candidatesOf(state, spec.id).length;
  const first = isResumed ? Math.max(0, earlier - candidates.length) : earlier;
  // The task's own worktree holds the merged work of all that the task needs.
  const needs = [spec.id, ...(spec.needs ?? [])];
  const winner = state.tasks.get(spec.id)?.won?.winner;
  return candidates
    .map(({ vendors, model }, index) => ({
      ...shared,
      id: candidateId(spec.id, first + index),
      subtaskOf: spec.id,
      needs,
      vendors,
      model,
    }))
    .filter(({ id }) => winner === undefined || id === winner);
}
