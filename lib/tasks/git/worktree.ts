import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { EXIT } from "../../errors";
import { LOGS, PRIVATE_FOLDER, userStateFolder } from "../../journal/store/locations";
import type { TaskSpec } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import { tryLock } from "../../process/file-lock";
import { describeCommand } from "../../process/program";
import { pollUntil } from "../../process/wait";
import { lastLine, readTail } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { runStep } from "../../session/step";
import { unattended } from "../run/attempt";
import { blocked, COMPLETED, judgeStep, stopped, type Verdict } from "../run/verdict";
import type { Workplace } from "../run/workplace";
import {
  askGit,
  askGitWithin,
  type Checkout,
  findCheckout,
  GIT,
  hasBranch,
  WITHOUT_GIT_LOCATION,
  withoutFilters,
} from "./old-git";

const FALLBACK_AUTHOR = ["-c", "user.name=oma", "-c", "user.email=oma@localhost"];
const DIFFSTAT_MS = 10_000;
const DIFFSTAT_AFTER_STOP_MS = 2000;
const LOG_TAIL_BYTES = 1024;
const ADDITION_MUTEX = "oma-worktree-mutex";

/** A task's own checkout, on its own branch. Nothing here deletes one. */
export class TaskWorktree implements Workplace {
  /** The counterpart of the task's workspace. */
  cwd = "";
  #worktree?: Worktree;

  constructor(
    readonly session: Session,
    readonly spec: TaskSpec,
    readonly scope: Scope,
  ) {}

  /** Creates it, or finds it again, and merges in the branches of the tasks that it needs. */
  async prepare(): Promise<Verdict> {
    const checkout = await findCheckout(this.spec.workspace);
    if (!checkout) return blocked(`${this.spec.workspace} is not in a git repository with a commit`);
    const recorded = this.session.state.tasks.get(this.spec.id)?.worktree;
    const worktree = recorded ?? this.#locate(checkout);
    if (!existsSync(join(worktree.path, ".git"))) {
      const added = await this.#oneAtATime(checkout, () => this.#add(worktree, { isNew: !recorded }));
      if (added.outcome !== "completed") return added;
    } else {
      const fault = await findFault(worktree);
      if (fault) return blocked(fault);
    }
    this.#worktree = worktree;
    const merged = await this.#mergeNeeds(worktree);
    this.cwd = resolve(worktree.path, checkout.prefix);
    mkdirSync(this.cwd, { recursive: true });
    return merged;
  }

  besideWork(run: () => Promise<Verdict>): Promise<Verdict> {
    return run();
  }

  /** Returns `completed`, or why the work could not be committed. */
  async conclude(completed: Verdict): Promise<Verdict> {
    if (!this.#worktree || completed.outcome !== "completed") return completed;
    const { path, branch } = this.#worktree;
    const fault = (await findFault(this.#worktree)) ?? (await findUnfitWork(this.#worktree));
    if (fault) return blocked(fault);
    // The agent may have switched to one of the user's branches.
    let verdict = await this.#git(path, "symbolic-ref", "HEAD", `refs/heads/${branch}`);
    if (verdict.outcome === "completed") verdict = await this.#git(path, "add", "--all");
    if (verdict.outcome === "completed" && (await askGit(path, "diff", "--cached", "--quiet")) === undefined) {
      const message = `Complete task ${this.spec.id} of oma session ${this.session.id}`;
      verdict = await this.#git(path, ...(await authorOptions(path)), "commit", "--quiet", "--message", message);
    }
    return verdict.outcome === "completed" ? completed : verdict;
  }

  /** Against the commit that it started from, uncommitted work included. */
  async diffstat(): Promise<string | undefined> {
    if (!this.#worktree) return undefined;
    const { path, base } = this.#worktree;
    const patience = this.scope.stop ? DIFFSTAT_AFTER_STOP_MS : DIFFSTAT_MS;
    const [changed, untracked] = await Promise.all([
      askGitWithin(patience, path, ...(await withoutFilters(path)), "diff", "--shortstat", base),
      askGitWithin(patience, path, "ls-files", "--others", "--exclude-standard"),
    ]);
    const added = untracked ? `${untracked.split("\n").length} untracked` : undefined;
    return changed === undefined ? undefined : [changed.trim(), added].filter(Boolean).join(", ") || "no changes";
  }

  #locate({ repository, head: base }: Checkout): Worktree {
    const { session, spec } = this;
    // The uid keeps apart sessions of one name in different projects.
    const home = `${basename(repository)}-${session.state.header?.uid.slice(0, 8)}`;
    const path = join(userStateFolder(session.site.variables), "worktrees", home, spec.id);
    return { path, branch: `oma/${session.id}/${spec.id}`, repository, base };
  }

  /** One `git worktree add` fails if it sees another's half-written entry, whichever command that belongs to. */
  async #oneAtATime({ commonFolder }: Checkout, add: () => Promise<Verdict>): Promise<Verdict> {
    const mutex = openSync(join(commonFolder, ADDITION_MUTEX), "a+");
    try {
      await pollUntil(() => this.scope.stop !== undefined || tryLock(mutex, "exclusive"), Infinity);
      return this.scope.stop ? stopped(this.scope.stop, "(before it started)") : await add();
    } finally {
      closeSync(mutex);
    }
  }

  async #add(worktree: Worktree, { isNew }: { isNew: boolean }): Promise<Verdict> {
    const { path, branch, repository, base } = worktree;
    const branchExists = await hasBranch(repository, branch);
    if (isNew && branchExists) return blocked(`the branch ${branch} exists already, and is not this task's`);
    if (isNew) this.session.ledger.record({ type: "worktree", task: this.spec.id, worktree });
    mkdirSync(dirname(path), PRIVATE_FOLDER);
    const target = branchExists ? ["--force", path, branch] : ["-b", branch, path, base];
    return this.#git(repository, "worktree", "add", "--quiet", ...target);
  }

  async #mergeNeeds({ path, repository }: Worktree): Promise<Verdict> {
    for (const branch of this.#neededBranches(repository)) {
      const merged = (await lacksCommitsOf(path, branch)) ? await this.#merge(path, branch) : COMPLETED;
      if (merged.outcome !== "completed") return merged;
    }
    return COMPLETED;
  }

  async #merge(path: string, branch: string): Promise<Verdict> {
    // The abort below would throw away what somebody has resolved so far.
    const isMerging = (await askGit(path, "rev-parse", "--verify", "MERGE_HEAD")) !== undefined;
    if (isMerging) return blocked(`a merge is under way in ${path}; commit it, and resume`);
    const merged = await this.#git(path, ...(await authorOptions(path)), "merge", "--ff", "--no-edit", branch);
    if (merged.outcome !== "failed") return merged;
    const conflicts = await conflictsIn(path);
    if (!conflicts) return blocked(`cannot merge ${branch}: ${merged.reason}`);
    await this.#git(path, "merge", "--abort");
    return blocked(`merging ${branch} conflicts in ${conflicts}; merge it in ${path}, and resume`);
  }

  /** Looks through needed tasks that have no branch, to those that they need. */
  #neededBranches(repository: string): string[] {
    const ids = new Set(this.spec.needs);
    const branches: string[] = [];
    for (const id of ids) {
      const task = this.session.state.tasks.get(id);
      if (task?.worktree?.repository === repository) branches.push(task.worktree.branch);
      else for (const need of task?.spec.needs ?? []) ids.add(need);
    }
    return branches;
  }

  async #git(cwd: string, ...words: string[]): Promise<Verdict> {
    const { session, spec, scope } = this;
    const log = join(session.folder, LOGS, `${spec.id}.git.log`);
    // If an agent has removed `.git`, git must not settle on a repository further up.
    const env = { ...WITHOUT_GIT_LOCATION, GIT_CEILING_DIRECTORIES: dirname(cwd) };
    const [command, stdio] = [[...GIT, ...words], unattended(log)];
    const request = { kind: "git", task: spec.id, command, cwd, env, stdio, scope } as const;
    const result = await runStep(session, request);
    const verdict = judgeStep(result, "git", log);
    if (verdict.outcome !== "failed") return verdict;
    const reason = `${verdict.reason}: ${lastLine(readTail(log, LOG_TAIL_BYTES))}`;
    return { ...verdict, exitCode: EXIT.error, reason };
  }
}

/** Why a commit there would not put the task's work, and only that, on its branch. */
async function findFault({ path, repository }: Worktree): Promise<string | undefined> {
  if (!statSync(join(path, ".git"), { throwIfNoEntry: false })?.isFile()) {
    return `${path} is no longer a worktree of ${repository}: its .git was removed or replaced`;
  }
  // git writes the index last. Without it, the files that it never got to would be committed as deleted.
  const index = await askGit(path, "rev-parse", "--git-path", "index");
  if (index === undefined || existsSync(resolve(path, index))) return undefined;
  const removal = describeCommand(["git", "-C", repository, "worktree", "remove", "--force", "--force", path]);
  return `the worktree's checkout was cut short; run \`${removal}\`, and resume`;
}

async function findUnfitWork({ path, branch }: Worktree): Promise<string | undefined> {
  const [conflicts, leftBehind] = await Promise.all([conflictsIn(path), lacksCommitsOf(path, branch)]);
  if (conflicts) return `it left conflicts in ${conflicts}; resolve them in ${path}, and resume`;
  return leftBehind ? `its checkout lacks commits of ${branch}; merge that in ${path}, and resume` : undefined;
}

/** False, too, if the user has deleted the branch, as after merging it. */
async function lacksCommitsOf(path: string, branch: string): Promise<boolean> {
  return Boolean(await askGit(path, "rev-list", "--max-count=1", `HEAD..refs/heads/${branch}`, "--"));
}

async function conflictsIn(path: string): Promise<string> {
  const unmerged = (await askGit(path, "ls-files", "--unmerged"))?.split("\n") ?? [];
  return [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf("\t") + 1)))].join(", ");
}

async function authorOptions(folder: string): Promise<string[]> {
  return (await askGit(folder, "var", "GIT_AUTHOR_IDENT")) === undefined ? FALLBACK_AUTHOR : [];
}
