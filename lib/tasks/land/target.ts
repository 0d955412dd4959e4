import { OmaError } from "../../errors";
import type { TaskRecord } from "../../journal/state";
import { startOf } from "../../journal/worktrees";
import type { Session } from "../../session/session";
import type { Git } from "../git/git";
import { type Checkout, isAncestor } from "../git/repository";
import { findDroppedBases, type Holdings, readHoldings, readTips, type TaskTips } from "./branches";
import type { Work } from "./merging";
import type { LandOrder } from "./order";
import { branchedNeeds, tasksWithBranches } from "./selection";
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
  readonly #taskTips: Map<TaskRecord, string>;
  readonly #deleted: Set<TaskRecord>;
  #holdings: Holdings = { merged: new Set(), squashed: new Set() };
  #droppedBases: string[] = [];
  #redos = 0;

  private constructor(
    parts: TargetParts,
    readonly branch: string,
    { tips, deleted }: TaskTips,
  ) {
    this.checkout = parts.checkout;
    this.#parts = parts;
    this.#usersBranch = { branch, git: parts.git, commonFolder: parts.checkout.commonFolder };
    this.#taskTips = tips;
    this.#deleted = deleted;
  }

  static async open(parts: TargetParts, name: string | undefined): Promise<Target> {
    const { git, order } = parts;
    const tasks = tasksWithBranches(order.source).filter(({ worktree }) => worktree?.repository === git.cwd);
    const [branch, taskTips] = await Promise.all([findTargetBranch(git, name), readTips(git, tasks)]);
    const target = new Target(parts, branch, taskTips);
    await target.#look();
    return target;
  }

  tipOf(task: TaskRecord): string | undefined {
    return this.#taskTips.get(task);
  }

  /** Work whose branch the user has deleted is not brought back. */
  isGone(task: TaskRecord): boolean {
    return this.#deleted.has(task) || this.tipOf(task) === undefined;
  }

  changesNothing(task: TaskRecord): boolean {
    return this.tipOf(task) === task.worktree?.base;
  }

  holds(task: TaskRecord): boolean {
    const tip = this.tipOf(task);
    if (tip === undefined) return false;
    if (this.#holdings.merged.has(tip) || this.#holdings.squashed.has(tip)) return true;
    // A task that added nothing to its needs lands without a commit, so only the journal knows of its landing.
    const { status, into } = task.landing ?? {};
    if (!this.#isIdle(task) || status !== "landed" || into !== this.branch) return false;
    return this.#needsOf(task).every((need) => this.holds(need));
  }

  /** The tasks whose work is here already, and whose checks must go on passing. */
  landedTasks(): TaskRecord[] {
    const hasLanded = (task: TaskRecord): boolean => this.holds(task) && !this.changesNothing(task);
    return [...this.#taskTips.keys()].filter((task) => task.finish?.outcome === "completed" && hasLanded(task));
  }

  /** A user may have added to a needed branch since the task took it in. */
  async isBuiltOn(task: TaskRecord, needs: TaskRecord[]): Promise<boolean> {
    for (const need of needs) {
      if (!(await isAncestor(this.#parts.git, this.tipOf(need) ?? "", this.tipOf(task) ?? ""))) return false;
    }
    return true;
  }

  /** What to merge for a task whose needs, but for those that it carries, have landed or come earlier in its batch. */
  workOf(task: TaskRecord, carried: TaskRecord[] = []): Work {
    const { order } = this.#parts;
    const { merged, squashed } = this.#holdings;
    const tasks = [...carried, task];
    const tipsOf = (some: TaskRecord[]): string[] => some.flatMap((one) => this.tipOf(one) ?? []);
    const needs = tasks.flatMap((one) => this.#needsOf(one)).filter((need) => !carried.includes(need));
    const earlierTips = tasks.flatMap(({ landings = [] }) => landings.flatMap(({ tip }) => tip ?? []));
    return {
      tip: this.tipOf(task) ?? "",
      standsFor: tipsOf(tasks),
      squash: this.#squashes,
      isIdle: this.#isIdle(task) && carried.length === 0,
      subject: `Land task ${task.spec.id} of oma session ${order.source.header?.id}`,
      squashedAncestors: [
        ...tipsOf(needs).filter((tip) => squashed.has(tip) || (this.#squashes && !merged.has(tip))),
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
    for (const task of tasks) this.#holdings[this.#squashes ? "squashed" : "merged"].add(this.tipOf(task) ?? "");
    return true;
  }

  /** A merge would bring back the commits that the user has dropped. */
  get #squashes(): boolean {
    return this.#parts.order.squash === true || this.#droppedBases.length > 0;
  }

  #isIdle(task: TaskRecord): boolean {
    return task.worktree !== undefined && this.tipOf(task) === startOf(task.worktree);
  }

  #needsOf({ spec }: TaskRecord): TaskRecord[] {
    const { order, git } = this.#parts;
    return branchedNeeds(order.source, spec.id, git.cwd).filter((need) => !this.changesNothing(need));
  }

  async #look(): Promise<void> {
    const { git, order } = this.#parts;
    [this.tip, this.isChecked] = [await readTip(this.#usersBranch), false];
    this.#holdings = await readHoldings(git, this.tip, this.#taskTips);
    const due = order.tasks.filter((task) => !this.isGone(task) && !this.changesNothing(task) && !this.holds(task));
    this.#droppedBases = await findDroppedBases(git, this.branch, this.tip, due);
    if (this.#droppedBases.length > 0) {
      order.notice(`${this.branch} has been rewritten since the tasks started; their own changes land squashed`);
    }
  }
}
