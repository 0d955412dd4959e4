// From a task to a worktree in which its first step can start.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskSpec } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { removePlaceholders } from "../../vendors/claude/placeholders";
import { blocked, COMPLETED, type Setback, type Verdict } from "../run/verdict";
import type { Addition } from "./addition";
import { adoptOldWorktree } from "./adoption";
import { checkCopyPatterns } from "./copy";
import { createWorktree, hasNoFiles, remakeWorktree } from "./creation";
import { furnish, gitsOf } from "./furnishing";
import { clearStaleLocks } from "./locks";
import { findNeeds, mergeNeeds, type Need, type Resolver } from "./needs";
import { readNotes, updateNotes } from "./notes";
import { homeOfWorktrees, isUnready, markReady } from "./places";
import { type Checkout, findCheckout, findCommit } from "./repository";
import { noteByProducts, settleUnfinishedStep } from "./side-steps";
import { findGitFolders, type Gits, LostWorktree, openWorkFolder, type WorkFolder } from "./work-folder";
import { findIgnoredWorkspace } from "./workspace";

export interface Prepared {
  checkout: Checkout;
  worktree: Worktree;
  folder: WorkFolder;
}

export class Preparation {
  readonly #gits: Gits;
  #needs: Need[] = [];

  constructor(
    readonly session: Session,
    readonly spec: TaskSpec,
    readonly scope: Scope,
  ) {
    this.#gits = gitsOf(session, scope, spec.workspace, spec.id);
  }

  /** Creates the worktree, or finds it again. */
  async open(): Promise<Prepared | Setback> {
    const { session, spec, scope } = this;
    const git = this.#gits.plain;
    const recorded = session.state.tasks.get(spec.id)?.worktree;
    const branch = `oma/${session.id}/${spec.id}`;
    checkCopyPatterns(spec.copy);
    const checkout = await findCheckout(git);
    if (!checkout) return blocked(`${spec.workspace} is not in a git repository with a commit`);
    const ignored = await findIgnoredWorkspace(git, checkout);
    if (ignored) return blocked(ignored);
    this.#needs = await findNeeds(git, session.state, spec, (other) => this.#isIn(checkout, other));

    if (recorded && !(await this.#isIn(checkout, recorded))) {
      return blocked(`task ${spec.id} has a worktree of another repository, ${recorded.repository}; give it a new id`);
    }
    if (recorded) return this.#reopen({ ...this.#gits, scope, checkout, path: recorded.path }, recorded);
    if (await findCommit(git, `refs/heads/${branch}`))
      return blocked(`the branch ${branch} exists already, and is not this task's`);
    const { repository, head: base, branch: from } = checkout;
    const path = join(homeOfWorktrees(session.site.variables, session.state, repository), spec.id);
    const worktree = { path, branch, repository, base, from };
    this.#record(worktree);
    return { checkout, worktree, folder: await createWorktree({ ...this.#gits, scope, checkout, path }, worktree) };
  }

  /** Merges in the work of the tasks that it needs, and brings submodules and copies. */
  async complete(prepared: Prepared, resolve?: Resolver): Promise<Verdict> {
    const { session, spec, scope } = this;
    const { checkout, worktree, folder } = prepared;
    const { isFurnished } = readNotes(folder);
    const handOver: Resolver | undefined =
      resolve &&
      ((branch) => {
        markReady(folder.path);
        return resolve(branch);
      });
    const merge = (): Promise<Verdict> => mergeNeeds(folder, this.#needs, handOver);
    // A merge leaves a submodule at its old commit, which must not count as the agent's change.
    const hasSubmodules = isFurnished && this.#needs.length > 0 && existsSync(join(folder.gitFolder, "modules"));
    const merged = await (hasSubmodules ? noteByProducts(folder, "step", merge) : merge());
    markReady(folder.path);
    if (merged.outcome !== "completed" || isFurnished) return merged;

    if (this.#needs.length > 0 && !this.#hasBeenTried()) {
      prepared.worktree = { ...worktree, start: await findCommit(folder.plain, "HEAD") };
      this.#record(prepared.worktree);
    }
    const otherSources = this.#needs.map((need) => need.worktree.path);
    await furnish(folder, { session, scope, checkout, copy: spec.copy, otherSources });
    updateNotes(folder, { isFurnished: true });
    return COMPLETED;
  }

  async #reopen(addition: Addition, worktree: Worktree): Promise<Prepared> {
    const { checkout, path } = addition;
    await clearStaleLocks(checkout, findGitFolders(checkout.commonFolder, path), this.session.state, this.spec.id);
    let folder = openWorkFolder(path, addition);
    // 0.1.0 left no mark, but git writes the index last.
    const wasCutShort = folder && !existsSync(join(folder.gitFolder, "index")) && !this.#hasBeenTried();
    if (isUnready(path) || wasCutShort || (!folder && hasNoFiles(path) && !existsSync(join(path, ".git")))) {
      this.#record(worktree, { remade: true });
      folder = await remakeWorktree(
        addition,
        worktree,
        this.#needs.map(({ commit }) => commit),
      );
    }
    if (!folder) throw new LostWorktree(worktree);
    removePlaceholders(join(path, checkout.prefix));
    await adoptOldWorktree(folder, this.session.state.tasks.get(this.spec.id)?.trees);
    await settleUnfinishedStep(folder);
    return { checkout, worktree, folder };
  }

  /** Two linked checkouts of one repository share their branches. */
  async #isIn({ repository, commonFolder }: Checkout, other: Worktree): Promise<boolean> {
    if (other.repository === repository) return true;
    if (!existsSync(other.repository)) return findGitFolders(commonFolder, other.path).length > 0;
    return (await findCheckout(this.#gits.plain.at(other.repository)))?.commonFolder === commonFolder;
  }

  #hasBeenTried(): boolean {
    return this.spec.triedBefore === true || Boolean(this.session.state.tasks.get(this.spec.id)?.attempts);
  }

  #record(worktree: Worktree, more: { remade?: true } = {}): void {
    this.session.ledger.record({ type: "worktree", task: this.spec.id, worktree, ...more });
  }
}
