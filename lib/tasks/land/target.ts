import { OmaError } from "../../errors";
import type { TaskRecord } from "../../journal/state";
import type { Session } from "../../session/session";
import type { Git } from "../git/git";
import type { Checkout } from "../git/repository";
import { TaskBranches } from "./branches";
import { type Holdings, readHoldings } from "./holdings";
import type { WorkToMerge } from "./merging";
import type { LandOrder } from "./order";
import { findTargetBranch, moveBranch, movesSubmodule, readTip, type UsersBranch } from "./users-branch";

/** A target that never stands still for the length of the checks cannot be landed on. */
const MAX_REDOS = 5;

interface TargetParts {
  session: Session;
  order: LandOrder;
  git: Git;
  checkout: Checkout;
}

/** The branch on which work lands, and what it holds of the session's work. */
export class Target {
  readonly checkout: Checkout;
  /** As it was last seen or, in a dry run, as it would be. */
  tip = "";
  /** Whether the checks have passed on `tip`. */
  isChecked = false;
  readonly #parts: TargetParts;
  readonly #usersBranch: UsersBranch;
  #holdings: Holdings = { merged: new Set(), squashed: new Set() };
  #droppedBases: string[] = [];
  #redos = 0;

  private constructor(
    parts: TargetParts,
    readonly branch: string,
    readonly taskBranches: TaskBranches,
  ) {
    this.checkout = parts.checkout;
    this.#parts = parts;
    this.#usersBranch = { branch, git: parts.git, commonFolder: parts.checkout.commonFolder };
  }

  static async open(parts: TargetParts, name: string | undefined): Promise<Target> {
    const { git, order } = parts;
    const [branch, taskBranches] = await Promise.all([
      findTargetBranch(git, name),
      TaskBranches.read(git, order.source),
    ]);
    const target = new Target(parts, branch, taskBranches);
    await target.#look();
    return target;
  }

  holds(task: TaskRecord): boolean {
    const { taskBranches } = this;
    const tip = taskBranches.tips.get(task);
    if (tip === undefined) return false;
    if (this.#holdings.merged.has(tip) || this.#holdings.squashed.has(tip)) return true;
    // An idle task lands without a commit, so only the journal knows of its landing.
    const hasLanded = task.landing?.status === "landed" && task.landing.into === this.branch;
    return hasLanded && taskBranches.isIdle(task) && taskBranches.needsOf(task).every((need) => this.holds(need));
  }

  /** The tasks whose work is here already, and whose checks must go on passing. */
  landedTasks(): TaskRecord[] {
    return this.#completedWork([...this.taskBranches.tips.keys()]).filter((task) => this.holds(task));
  }

  /** What to merge for a task whose needs, but for those that it carries, have landed or come earlier in its batch. */
  workOf(task: TaskRecord, carried: TaskRecord[] = []): WorkToMerge {
    const { taskBranches } = this;
    const { merged, squashed } = this.#holdings;
    const tasks = [...carried, task];
    const needs = tasks.flatMap((one) => taskBranches.needsOf(one)).filter((need) => !carried.includes(need));
    const earlierTips = tasks.flatMap(({ landings = [] }) => landings.flatMap(({ tip }) => tip ?? []));
    return {
      tip: taskBranches.tips.get(task) ?? "",
      standsFor: taskBranches.tipsOf(tasks),
      squash: this.#squashes,
      isIdle: taskBranches.isIdle(task) && carried.length === 0,
      subject: `Land task ${task.spec.id} of oma session ${taskBranches.source.header?.id}`,
      squashedAncestors: [
        ...taskBranches.tipsOf(needs).filter((tip) => squashed.has(tip) || (this.#squashes && !merged.has(tip))),
        ...earlierTips.filter((tip) => squashed.has(tip)),
        ...this.#droppedBases,
      ],
    };
  }

  /** False if somebody else has moved the target, which is then looked at afresh. */
  async advance(commit: string, tasks: TaskRecord[]): Promise<boolean> {
    const { session, order } = this.#parts;
    if (!order.dryRun && !(await moveBranch(session, this.#usersBranch, this.tip, commit))) {
      if (++this.#redos > MAX_REDOS) throw new OmaError(`${this.branch} kept moving while the checks ran`);
      order.notice(`${this.branch} has moved meanwhile; merging again`);
      await this.#look();
      return false;
    }
    if (!order.dryRun && (await movesSubmodule(this.#usersBranch, this.tip, commit))) {
      order.notice(`a submodule has moved on ${this.branch}; to follow it: git submodule update --recursive`);
    }
    [this.tip, this.isChecked] = [commit, true];
    for (const tip of this.taskBranches.tipsOf(tasks)) this.#holdings[this.#squashes ? "squashed" : "merged"].add(tip);
    return true;
  }

  /** A merge would bring back the commits that the user has dropped. */
  get #squashes(): boolean {
    return this.#parts.order.squash === true || this.#droppedBases.length > 0;
  }

  #completedWork(tasks: TaskRecord[]): TaskRecord[] {
    return tasks.filter((task) => task.finish?.outcome === "completed" && !this.taskBranches.isEmpty(task));
  }

  async #look(): Promise<void> {
    const { git, order } = this.#parts;
    [this.tip, this.isChecked] = [await readTip(this.#usersBranch), false];
    this.#holdings = await readHoldings(git, this.tip, this.taskBranches.tips);
    const due = this.#completedWork(order.tasks).filter((task) => !this.taskBranches.isGone(task) && !this.holds(task));
    this.#droppedBases = await this.taskBranches.findDroppedBases(due, this.branch, this.tip);
    if (this.#droppedBases.length > 0) {
      order.notice(`${this.branch} has been rewritten since the tasks started; their own changes land squashed`);
    }
  }
}
