import type { TaskRecord } from "../../journal/state";
import type { Session } from "../../session/session";
import { describePaths, type GitPath } from "../git/paths";
import { Batch, type BatchParts } from "./batch";
import { type Lander, landInBatches, type Trial } from "./bisection";
import { Obstacles } from "./obstacles";
import { wantsAgentOnConflict } from "./order";
import type { TrialFailure, TrialRunner } from "./trials";

interface QueueParts extends BatchParts {
  session: Session;
  trials: TrialRunner;
}

/** Lands tasks on one target, which only ever moves to a commit on which the checks have passed. */
export class MergeQueue implements Lander<TaskRecord> {
  readonly #parts: QueueParts;
  readonly #resolutions = new Map<TaskRecord, string>();
  readonly #conflicts = new Map<TaskRecord, GitPath[]>();
  #tasks: TaskRecord[] = [];
  #lastFailure?: TrialFailure;

  constructor(parts: QueueParts) {
    this.#parts = parts;
  }

  /** All that merges cleanly lands first, so that an agent resolves each conflict once, against checked work. */
  async land(tasks: TaskRecord[]): Promise<void> {
    this.#tasks = tasks;
    await landInBatches(tasks, this);
    for (let [conflicted] = this.#waiting(); conflicted; [conflicted] = this.#waiting()) {
      await this.#resolve(conflicted);
      await landInBatches(this.#waiting(), this);
    }
  }

  async tryToLand(tasks: TaskRecord[]): Promise<Trial> {
    const { order, results, target, trials } = this.#parts;
    const batch = new Batch(this.#parts);
    for (const task of tasks) if (!results.of(task)) await batch.add(task, this.#resolutions.get(task));
    if (batch.merged.length > 0) {
      if (batch.commit === this.#lastFailure?.commit) return "failed";
      const failure = order.dryRun ? undefined : await trials.check(target, batch.commit, batch.merged);
      if (failure) {
        this.#lastFailure = failure;
        return "failed";
      }
      if (!(await this.#advanceTo(batch))) return "outdated";
    }
    for (const [task, result] of batch.results) results.settle(task, result);
    for (const [task, paths] of batch.conflicts) this.#conflicts.set(task, paths);
    return "landed";
  }

  async reject(culprit: TaskRecord): Promise<void> {
    const { results, target, trials } = this.#parts;
    if (!this.#lastFailure) return;
    const own = target.isChecked ? undefined : await trials.checkTargetAlone(target, this.#lastFailure);
    const { reason, log } = own ?? this.#lastFailure;
    const failed = { status: "failed", into: target.branch, log } as const;
    if (own) {
      const excuse = `${target.branch} fails even without this work: ${reason}`;
      for (const task of this.#waiting().filter((one) => !target.holds(one))) {
        results.settle(task, { ...failed, reason: excuse });
      }
    } else {
      results.settle(culprit, { ...failed, reason: `once it is merged into ${target.branch}, ${reason}` });
    }
  }

  /** False if the batch has to be made again: on a target that has moved, or without tasks that cannot land. */
  async #advanceTo(batch: Batch): Promise<boolean> {
    try {
      if (await this.#parts.target.advance(batch.commit, batch.merged)) return true;
      // A resolution holds the old target, and would bring back a commit that the user has taken off it.
      this.#resolutions.clear();
    } catch (error) {
      if (!(error instanceof Obstacles)) throw error;
      await batch.rejectFor(error);
    }
    return false;
  }

  async #resolve(task: TaskRecord): Promise<void> {
    const { session, order, results, target, merger } = this.#parts;
    const reason = `it conflicts with ${target.branch} in ${describePaths(this.#conflicts.get(task) ?? [])}`;
    const conflict = { status: "conflict", into: target.branch, reason } as const;
    if (!wantsAgentOnConflict(order, task)) return results.settle(task, conflict);

    const { mergeWithAgent } = await import("./agent-merge");
    const work = target.workOf(task);
    order.notice(`[${task.spec.id}] conflicts with ${target.branch}; asking an agent`);
    const ours = await merger.withSquashedHistory(target.tip, work);
    const merge = await mergeWithAgent(
      { session, source: order.source, checkout: target.checkout, commit: ours },
      task,
      work,
    );
    if ("commit" in merge) this.#resolutions.set(task, merge.commit);
    else results.settle(task, { ...conflict, reason: `${reason}, and ${merge.reason}`, log: merge.log });
  }

  #waiting(): TaskRecord[] {
    return this.#tasks.filter((task) => !this.#parts.results.of(task));
  }
}
