import type { SessionState, TaskRecord } from "../../journal/state";
import { startOf } from "../../journal/worktrees";
import type { Git } from "../git/git";
import { findCommit, isAncestor } from "../git/repository";
import { branchedNeeds, tasksWithBranches } from "./selection";

/** A session's branches in one repository, as they are now. A user may have mended one by hand since its task ended. */
export class TaskBranches {
  readonly tips = new Map<TaskRecord, string>();
  /** Tasks whose branches were deleted before oma had landed them: merged by hand, or else thrown away. */
  readonly #deleted = new Set<TaskRecord>();

  private constructor(
    readonly git: Git,
    readonly source: SessionState,
  ) {}

  static async read(git: Git, source: SessionState): Promise<TaskBranches> {
    const listed = await git.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/oma/"]);
    const existing = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
    const branches = new TaskBranches(git, source);
    for (const task of tasksWithBranches(source).filter(({ worktree }) => worktree?.repository === git.cwd)) {
      const current = existing.get(task.worktree?.branch ?? "");
      const landed = task.landings?.findLast(({ tip }) => tip !== undefined)?.tip;
      const tip = current ?? (await findFormerTip(git, task, landed));
      if (tip !== undefined) branches.tips.set(task, tip);
      if (current === undefined && landed === undefined) branches.#deleted.add(task);
    }
    return branches;
  }

  tipsOf(tasks: TaskRecord[]): string[] {
    return tasks.flatMap((task) => this.tips.get(task) ?? []);
  }

  /** Work whose branch the user has deleted is not brought back. */
  isGone(task: TaskRecord): boolean {
    return this.#deleted.has(task) || !this.tips.has(task);
  }

  /** Whether the branch holds no work at all, not even that of the task's needs. */
  isEmpty(task: TaskRecord): boolean {
    return this.tips.get(task) === task.worktree?.base;
  }

  /** Whether the task has added nothing to the work of its needs. */
  isIdle(task: TaskRecord): boolean {
    return task.worktree !== undefined && this.tips.get(task) === startOf(task.worktree);
  }

  /** The tasks whose work the task's branch has taken in. */
  needsOf({ spec }: TaskRecord): TaskRecord[] {
    return branchedNeeds(this.source, spec.id, this.git.cwd).filter((need) => !this.isEmpty(need));
  }

  /** A user may have added to a needed branch since the task took it in. */
  async isBuiltOn(task: TaskRecord, needs: TaskRecord[]): Promise<boolean> {
    for (const need of needs) if (!(await this.#descendsFrom(task, this.tips.get(need) ?? ""))) return false;
    return true;
  }

  /** The commits from which the tasks started on `branch`, and which an amend, a rebase or a reset has taken off it. */
  async findDroppedBases(tasks: TaskRecord[], branch: string, tip: string): Promise<string[]> {
    const isDropped = new Map<string, boolean>();
    const found = new Set<string>();
    for (const task of tasks) {
      if (task.worktree?.from !== branch) continue;
      const { base } = task.worktree;
      if (!isDropped.has(base)) isDropped.set(base, !(await isAncestor(this.git, base, tip)));
      if (isDropped.get(base) && (await this.#descendsFrom(task, base))) found.add(base);
    }
    return [...found];
  }

  #descendsFrom(task: TaskRecord, commit: string): Promise<boolean> {
    return isAncestor(this.git, commit, this.tips.get(task) ?? "");
  }
}

/** `prune` deletes the branches that have landed, and those that hold no work of their own. */
async function findFormerTip(git: Git, { worktree }: TaskRecord, landed?: string): Promise<string | undefined> {
  if (worktree && worktree.tip === startOf(worktree) && landed === undefined) return worktree.base;
  const tip = landed ?? worktree?.tip;
  return tip && findCommit(git, tip);
}
