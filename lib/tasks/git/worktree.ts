import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import type { TaskSpec } from "../../journal/task-spec";
import { startOf, type Worktree } from "../../journal/worktrees";
import type { Variables } from "../../process/environment";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { blocked, type Verdict } from "../run/verdict";
import type { Workplace } from "../run/workplace";
import { judgeFailure } from "./conclusion";
import { Custody } from "./custody";
import { variablesForSteps } from "./excludes";
import { isUnready } from "./places";
import { Preparation } from "./preparation";
import { noteStepEnd, noteStepStart } from "./side-steps";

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
  #custody?: Custody;

  constructor(
    readonly session: Session,
    readonly spec: TaskSpec,
    readonly scope: Scope,
    /** For `on_conflict: agent`. If it completes, it has committed the merge. */
    readonly resolveConflict?: (conflict: Conflict) => Promise<Verdict>,
  ) {}

  /** Once `prepare` has completed. */
  get worktree(): Worktree | undefined {
    return this.#custody?.prepared.worktree;
  }

  async prepare(): Promise<Verdict> {
    const { session, spec, scope, resolveConflict } = this;
    const preparation = new Preparation(session, spec, scope);
    try {
      const opened = await preparation.open();
      if ("outcome" in opened) return opened;
      this.#custody = new Custody(session, spec.id, scope, opened);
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
    await this.#custody?.reopen().catch(() => {});
  }

  async besideWork(run: () => Promise<Verdict>): Promise<Verdict> {
    const custody = this.#custody;
    if (!custody) return blocked("the task has no worktree");
    let verdict: Verdict | undefined;
    try {
      const since = await noteStepStart(await custody.reopen(), startOf(custody.prepared.worktree));
      verdict = await run();
      await custody.keepBooks((folder) => noteStepEnd(folder, since, () => (this.#leftServers() ? "server" : "step")));
      return verdict;
    } catch (error) {
      return verdict && verdict.outcome !== "completed" ? verdict : judgeFailure(error);
    }
  }

  async conclude(verdict: Verdict): Promise<Verdict> {
    const custody = this.#custody;
    return custody && !isUnready(custody.prepared.folder.path) ? custody.conclude(verdict) : verdict;
  }

  /** Saves the files as they are, also while the agent is at work. Gives the commit, or nothing if there is no work. */
  async checkpoint(): Promise<string | undefined> {
    return this.#custody?.checkpoint();
  }

  async diffstat(): Promise<string | undefined> {
    return this.#custody?.diffstat;
  }

  #leftServers(): boolean {
    const last = this.session.state.tasks.get(this.spec.id)?.trees.at(-1);
    return last?.exitedAt !== undefined && !last.end;
  }
}
