import type { TaskRecord } from "../../journal/state";
import { type Git, GitFailure } from "../git/git";
import type { GitPath } from "../git/paths";
import type { Merger } from "./merging";
import type { Obstacles } from "./obstacles";
import type { LandOrder } from "./order";
import type { Result, Results } from "./results";
import { branchedNeeds } from "./selection";
import type { Target } from "./target";

export interface BatchParts {
  git: Git;
  order: LandOrder;
  results: Results;
  target: Target;
  merger: Merger;
}

/** Tasks merged one after another onto the target, which has not moved yet. Nothing is final until the batch lands. */
export class Batch {
  commit: string;
  readonly merged: TaskRecord[] = [];
  readonly results = new Map<TaskRecord, Result>();
  /** These tasks get no result yet: an agent may resolve the conflict, or a task that needs them has done so. */
  readonly conflicts = new Map<TaskRecord, GitPath[]>();
  readonly #steps: { task: TaskRecord; from: string; to: string }[] = [];
  readonly #parts: BatchParts;

  constructor(parts: BatchParts) {
    this.#parts = parts;
    this.commit = parts.target.tip;
  }

  async add(task: TaskRecord, resolution?: string): Promise<void> {
    const { target } = this.#parts;
    const { taskBranches } = target;
    const tip = taskBranches.tips.get(task);
    const unlanded = this.#unlandedNeeds(task);
    const lost = unlanded.find((need) => this.#resultOf(need));
    if (taskBranches.isEmpty(task)) {
      this.#note(task, { status: "landed", reason: "it changed nothing" });
    } else if (target.holds(task)) {
      this.#note(task, { status: "landed", tip, commit: target.tip, reason: "it was there already" });
    } else if (taskBranches.isGone(task)) {
      this.#note(task, { status: "failed", reason: `its branch, ${task.worktree?.branch}, is gone` });
    } else if (lost) {
      this.#note(task, { status: "skipped", reason: `it needs ${lost.spec.id}, which did not land` });
    } else if (await taskBranches.isBuiltOn(task, unlanded)) {
      await this.#merge(task, unlanded, resolution).catch((error) => this.#blame(task, error));
    }
  }

  /** Fails the tasks that need a path which is in the way. Throws if there is none, as the rest would fare no better. */
  async rejectFor(obstacles: Obstacles): Promise<void> {
    const { git, results, target } = this.#parts;
    for (const { task, from, to } of this.#steps) {
      const met = await obstacles.between(git, from, to);
      if (met) results.settle(task, { status: "failed", into: target.branch, reason: met.message });
    }
    if (!this.#steps.some(({ task }) => results.of(task))) throw obstacles;
  }

  /** `carried` are needs that conflict by themselves. If the task's branch holds their resolution, they land with it. */
  async #merge(task: TaskRecord, carried: TaskRecord[], resolution: string | undefined): Promise<void> {
    const { order, target, merger } = this.#parts;
    const merge = await merger.merge(this.commit, { ...target.workOf(task, carried), resolution });
    if (merge.kind === "conflict") {
      this.conflicts.set(task, merge.paths);
      return;
    }
    this.#steps.push({ task, from: this.commit, to: merge.commit });
    this.commit = merge.commit;
    for (const one of [...carried, task]) {
      const reason = one === task ? resolution && "an agent resolved its conflict" : `as part of ${task.spec.id}`;
      this.merged.push(one);
      const commit = order.dryRun ? undefined : merge.commit;
      this.#note(one, { status: "landed", tip: target.taskBranches.tips.get(one), commit, reason });
    }
  }

  /** A branch that git cannot merge at all, such as one with an unrelated history, does not hold up the others. */
  #blame(task: TaskRecord, error: unknown): void {
    if (!(error instanceof GitFailure) || error.stop) throw error;
    this.#note(task, { status: "failed", reason: error.message });
  }

  #unlandedNeeds(task: TaskRecord): TaskRecord[] {
    const reached = new Set([task]);
    for (const one of reached) {
      if (this.#resultOf(one)) continue;
      const needs = branchedNeeds(this.#parts.order.source, one.spec.id);
      for (const need of needs) if (this.#resultOf(need)?.status !== "landed") reached.add(need);
    }
    return [...reached].slice(1);
  }

  #resultOf(task: TaskRecord): Result | undefined {
    return this.results.get(task) ?? this.#parts.results.of(task);
  }

  #note(task: TaskRecord, result: Result): void {
    this.results.set(task, { ...result, into: this.#parts.target.branch });
  }
}
