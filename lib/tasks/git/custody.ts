import { errorMessage } from "../../errors";
import type { Worktree } from "../../journal/worktrees";
import { bookkeepingScope } from "../../session/bookkeeping";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { Success, Verdict } from "../run/verdict";
import { checkpointRefOf, saveCheckpoint } from "./checkpoint";
import { commitWork } from "./commit";
import { judgeCommit, judgeFailure, measureWork } from "./conclusion";
import { gitsOf } from "./furnishing";
import { GitFailure } from "./git";
import { clearStaleLocks } from "./locks";
import type { Prepared } from "./preparation";
import { LostWorktree, openWorkFolder, type WorkFolder } from "./work-folder";

/** Looks after a prepared worktree between the task's steps, and keeps its work in git at the end. */
export class Custody {
  /** Of the task's own work, finished or not. */
  diffstat?: string;
  /** Set after a stop, so that all that is left to do shares one allowance of time. */
  #lastBookkeeping?: Scope;

  constructor(
    readonly session: Session,
    readonly task: string,
    readonly scope: Scope,
    readonly prepared: Prepared,
  ) {}

  /** Finished work goes on the branch, and unfinished work into a checkpoint. */
  async conclude(verdict: Verdict): Promise<Verdict> {
    const { tip: oldTip } = this.prepared.worktree;
    const last = verdict.outcome === "completed" ? await this.#commit(verdict).catch(judgeFailure) : verdict;
    try {
      if (last.outcome !== "completed" && this.prepared.worktree.tip === oldTip) await this.checkpoint();
      return last;
    } catch (error) {
      const cause = error instanceof GitFailure && error.stop ? "git took too long" : errorMessage(error);
      return cause === last.reason ? last : { ...last, reason: `${last.reason}; no checkpoint: ${cause}` };
    } finally {
      this.#lastBookkeeping?.dispose();
    }
  }

  checkpoint(): Promise<string | undefined> {
    return this.keepBooks(async (folder) => {
      const { worktree } = this.prepared;
      const commit = await saveCheckpoint(folder, worktree, `Unfinished work of ${this.#describeTask()}`);
      if (commit && !worktree.checkpoint) this.#record({ checkpoint: checkpointRefOf(worktree) });
      this.diffstat = await measureWork(folder.plain, worktree, commit);
      return commit;
    });
  }

  /** For oma's own bookkeeping, which may go on for a moment after a stop. */
  async keepBooks<Result>(work: (folder: WorkFolder) => Promise<Result>): Promise<Result> {
    const scope = this.#lastBookkeeping ?? bookkeepingScope(this.session, this.scope);
    try {
      return await work(await this.reopen(scope));
    } finally {
      if (this.scope.stop) this.#lastBookkeeping ??= scope;
      if (scope !== this.#lastBookkeeping) scope.dispose();
    }
  }

  /** The worktree after others have had it. This git is not among the task's steps, whose last says how it ended. */
  async reopen(scope: Scope = this.scope): Promise<WorkFolder> {
    const { session } = this;
    const { worktree, checkout } = this.prepared;
    const folder = openWorkFolder(worktree.path, gitsOf(session, scope, worktree.path));
    if (!folder) throw new LostWorktree(worktree);
    // The journal must say by now which trees have ended, and that the work is done.
    await session.ledger.flush();
    await clearStaleLocks(checkout, [folder.gitFolder], session.state, this.task);
    return folder;
  }

  #commit(completed: Success): Promise<Verdict> {
    return this.keepBooks(async (folder) => {
      const { worktree } = this.prepared;
      const committed = await commitWork(folder, worktree, `Complete ${this.#describeTask()}`);
      if (committed.outcome !== "committed") return committed;
      if (worktree.checkpoint) await folder.plain.run(["update-ref", "-d", checkpointRefOf(worktree)]);
      this.#record({ tip: committed.tip, checkpoint: undefined });
      this.diffstat = await measureWork(folder.plain, worktree, committed.tip);
      return judgeCommit(completed, committed);
    });
  }

  #record(changes: Partial<Worktree>): void {
    this.prepared.worktree = { ...this.prepared.worktree, ...changes };
    this.session.ledger.record({ type: "worktree", task: this.task, worktree: this.prepared.worktree });
  }

  #describeTask(): string {
    return `task ${this.task} of oma session ${this.session.id}`;
  }
}
