import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { errorMessage } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import type { Variables } from "../../process/environment";
import { bookkeepingScope } from "../../session/bookkeeping";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { blocked, type Setback, type Success, type Verdict } from "../run/verdict";
import type { Workplace } from "../run/workplace";
import { checkpointRefOf, saveCheckpoint } from "./checkpoint";
import { commitWork } from "./commit";
import { judgeCommit, measureWork } from "./conclusion";
import { variablesForSteps } from "./excludes";
import { gitsOf } from "./furnishing";
import { GitFailure } from "./git";
import { clearStaleLocks } from "./locks";
import { isUnready } from "./places";
import { Preparation, type Prepared } from "./preparation";
import { noteStepEnd, noteStepStart } from "./side-steps";
import { judgeGitFailure } from "./supervised-git";
import { LostWorktree, openWorkFolder } from "./work-folder";

/** A merge of a needed task's branch that is under way, with conflicts. */
export interface Conflict {
  session: Session;
  spec: TaskSpec;
  scope: Scope;
  /** The worktree's root. */
  cwd: string;
  variables?: Variables;
  branch: string;
}

/** A task's own checkout, on its own branch. Nothing here deletes work. */
export class TaskWorktree implements Workplace {
  /** The counterpart of the task's workspace. */
  cwd = "";
  variables?: Variables;
  #prepared?: Prepared;
  /** Set after a stop, so that all that is left to do shares one allowance of time. */
  #lastBookkeeping?: Scope;
  #diffstat?: string;

  constructor(
    readonly session: Session,
    readonly spec: TaskSpec,
    readonly scope: Scope,
    /** For `on_conflict: agent`. If it completes, it has committed the merge. */
    readonly resolveConflict?: (conflict: Conflict) => Promise<Verdict>,
  ) {}

  /** Once `prepare` has completed. */
  get worktree(): Worktree | undefined {
    return this.#prepared?.worktree;
  }

  async prepare(): Promise<Verdict> {
    const { session, spec, scope, resolveConflict } = this;
    const preparation = new Preparation(session, spec, scope);
    try {
      const opened = await preparation.open();
      if ("outcome" in opened) return opened;
      this.#prepared = opened;
      this.variables = variablesForSteps(opened.folder);
      this.cwd = resolve(opened.folder.path, opened.checkout.prefix);
      const conflict = { session, spec, scope, cwd: opened.folder.path, variables: this.variables };
      const resolver = spec.onConflict === "agent" ? resolveConflict : undefined;
      const verdict = await preparation.complete(opened, resolver && ((branch) => resolver({ ...conflict, branch })));
      mkdirSync(this.cwd, { recursive: true });
      return verdict;
    } catch (error) {
      return judgeFailure(error);
    }
  }

  async beforeAttempt(): Promise<void> {
    // A folder that cannot be reopened is reported when the work is to be committed.
    await this.#reopen(this.scope).catch(() => {});
  }

  async besideWork(run: () => Promise<Verdict>): Promise<Verdict> {
    let verdict: Verdict | undefined;
    try {
      const start = await noteStepStart((await this.#reopen(this.scope)).folder);
      verdict = await run();
      await this.#keepBooks(({ folder }) => noteStepEnd(folder, start, () => (this.#leftServers() ? "server" : "step")));
      return verdict;
    } catch (error) {
      return verdict && verdict.outcome !== "completed" ? verdict : judgeFailure(error);
    }
  }

  /** Finished work goes on the branch, and unfinished work into a checkpoint. */
  async conclude(verdict: Verdict): Promise<Verdict> {
    if (!this.#prepared || isUnready(this.#prepared.folder.path)) return verdict;
    const { tip: oldTip } = this.#prepared.worktree;
    const last = verdict.outcome === "completed" ? await this.#commit(verdict).catch(judgeFailure) : verdict;
    const isKept = last.outcome === "completed" || this.#prepared.worktree.tip !== oldTip;
    const kept = isKept ? last : await this.#keepUnfinished(last);
    this.#lastBookkeeping?.dispose();
    return kept;
  }

  /** Saves the files as they are, also while the agent is at work. Gives the commit, or nothing if there is no work. */
  checkpoint(): Promise<string | undefined> {
    return this.#keepBooks(async ({ folder, worktree }) => {
      const commit = await saveCheckpoint(folder, worktree, `Unfinished work of ${this.#describeTask()}`);
      if (commit && !worktree.checkpoint) this.#update({ checkpoint: checkpointRefOf(worktree) });
      this.#diffstat = await measureWork(folder.plain, worktree, commit);
      return commit;
    });
  }

  /** Of the task's own work, finished or not. */
  async diffstat(): Promise<string | undefined> {
    return this.#diffstat;
  }

  #commit(completed: Success): Promise<Verdict> {
    return this.#keepBooks(async ({ folder, worktree }) => {
      const committed = await commitWork(folder, worktree, `Complete ${this.#describeTask()}`);
      if (committed.outcome !== "committed") return committed;
      if (worktree.checkpoint) await folder.plain.run(["update-ref", "-d", checkpointRefOf(worktree)]);
      this.#update({ tip: committed.tip, checkpoint: undefined });
      this.#diffstat = await measureWork(folder.plain, worktree, committed.tip);
      return judgeCommit(completed, committed);
    });
  }

  async #keepUnfinished(setback: Setback): Promise<Setback> {
    try {
      await this.checkpoint();
      return setback;
    } catch (error) {
      const cause = error instanceof GitFailure && error.stop ? "git took too long" : errorMessage(error);
      return cause === setback.reason ? setback : { ...setback, reason: `${setback.reason}; no checkpoint: ${cause}` };
    }
  }

  /** For oma's own bookkeeping, which may go on for a moment after a stop. */
  async #keepBooks<Result>(work: (prepared: Prepared) => Promise<Result>): Promise<Result> {
    const scope = this.#lastBookkeeping ?? bookkeepingScope(this.session, this.scope);
    try {
      return await work(await this.#reopen(scope));
    } finally {
      if (this.scope.stop) this.#lastBookkeeping ??= scope;
      if (scope !== this.#lastBookkeeping) scope.dispose();
    }
  }

  /** The worktree after others have had it. This git is not among the task's steps, whose last says how it ended. */
  async #reopen(scope: Scope): Promise<Prepared> {
    const { session, spec } = this;
    if (!this.#prepared) throw new GitFailure("the task has no worktree yet");
    const { worktree, checkout } = this.#prepared;
    const folder = openWorkFolder(worktree.path, gitsOf(session, scope, worktree.path));
    if (!folder) throw new LostWorktree(worktree);
    // The journal must say by now which trees have ended, and that the work is done.
    await session.ledger.flush();
    await clearStaleLocks(checkout, [folder.gitFolder], session.state, spec.id);
    return { worktree, checkout, folder };
  }

  #update(changes: Partial<Worktree>): void {
    if (!this.#prepared) return;
    this.#prepared.worktree = { ...this.#prepared.worktree, ...changes };
    this.session.ledger.record({ type: "worktree", task: this.spec.id, worktree: this.#prepared.worktree });
  }

  #leftServers(): boolean {
    const last = this.session.state.tasks.get(this.spec.id)?.trees.at(-1);
    return last?.exitedAt !== undefined && !last.end;
  }

  #describeTask(): string {
    return `task ${this.spec.id} of oma session ${this.session.id}`;
  }
}

function judgeFailure(error: unknown): Setback {
  return error instanceof LostWorktree ? blocked(error.message) : judgeGitFailure(error);
}
