import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { OmaError } from "../../errors";
import type { TaskRecord } from "../../journal/state";
import type { Worktree } from "../../journal/worktrees";
import type { Command } from "../../process/command";
import type { Variables } from "../../process/environment";
import type { Session } from "../../session/session";
import { variablesForSteps } from "../git/excludes";
import { type Attempt, fileOf, runAttemptStep, unattended } from "../run/attempt";
import { runCheck } from "../run/checks";
import { runProjectSetups } from "../run/setup";
import { TaskVariables } from "../run/task-variables";
import { judgeStep, type Setback, type Verdict } from "../run/verdict";
import { checksFor, folderWithin, setupsFor, type TrialCommand } from "./merged-checks";
import { type LandOrder, verifyOf } from "./order";
import { inScratchCheckout } from "./scratch";
import type { Target } from "./target";

export interface TrialFailure {
  commit: string;
  /** Those whose setup and files the trial had. */
  tasks: TaskRecord[];
  failed: TrialCommand;
  reason: string;
  log?: string;
}

/** Runs checks on commits. Each trial gets a new checkout, so that no file that a culprit built reaches the next. */
export class TrialRunner {
  readonly #session: Session;
  readonly #order: LandOrder;
  readonly #variables: TaskVariables;
  readonly #finishedSetups: Set<string>;
  /** A server that a trial's setup has started would answer the next trial's checks with the old code. */
  readonly #serverStoppers: (() => Promise<void>)[] = [];
  /** Numbers the logs. */
  #commands = 0;

  constructor(session: Session, order: LandOrder) {
    this.#session = session;
    this.#order = order;
    this.#variables = new TaskVariables(session.site);
    this.#finishedSetups = new Set(order.finishedSetups?.map((command) => JSON.stringify(command)));
  }

  /** Runs the checks of the merged tasks, and those of the session's tasks that have landed before them. */
  async check(target: Target, commit: string, merged: TaskRecord[]): Promise<TrialFailure | undefined> {
    const tasks = [...target.landedTasks(), ...merged];
    const checks = checksFor(this.#order, tasks, target.checkout.repository);
    if (checks.length === 0) return undefined;
    this.#order.notice(`checking ${target.branch} with ${nameTasks(merged)}`);
    return this.#try(target, commit, tasks, checks);
  }

  /** Whether a failed check fails without the new work too. A new task's own check may well, so that says nothing. */
  async checkTargetAlone(target: Target, { failed, tasks }: TrialFailure): Promise<TrialFailure | undefined> {
    const standing = tasks.filter((task) => target.holds(task) || verifyOf(this.#order, task) !== undefined);
    const checks = checksFor(this.#order, standing, target.checkout.repository);
    if (!checks.some(({ key }) => key === failed.key)) return undefined;
    this.#order.notice(`checking ${target.branch} alone`);
    const failure = await this.#try(target, target.tip, tasks, [failed]);
    return failure?.failed === failed ? failure : undefined;
  }

  release(): void {
    this.#variables.release();
  }

  async #try(
    target: Target,
    commit: string,
    tasks: TaskRecord[],
    checks: TrialCommand[],
  ): Promise<TrialFailure | undefined> {
    const [session, { checkout }] = [this.#session, target];
    await this.#setUpProjects(tasks);
    return inScratchCheckout({ session, source: this.#order.source, checkout, commit, tasks }, async (folder) => {
      const root = folder.path;
      const variables = { ...variablesForSteps(folder), ...this.#variables.lend({ id: root, workspace: root }) };
      const fail = (failed: TrialCommand, { reason, log }: Setback): TrialFailure => {
        if (session.scope.check()) throw new OmaError(reason);
        return { commit, tasks, failed, reason, log };
      };
      try {
        for (const setup of setupsFor(tasks, checkout.repository)) {
          const verdict = await this.#runSetup(this.#attemptFor(setup, root, variables), setup);
          if (verdict.outcome !== "completed") return fail(setup, verdict);
        }
        const trial = { path: root, branch: target.branch, repository: checkout.repository, base: commit };
        for (const check of checks) {
          const verdict = await this.#runCheck(this.#attemptFor(check, root, variables), check, trial);
          if (verdict.outcome !== "completed") return fail(check, verdict);
        }
        return undefined;
      } finally {
        await Promise.all(this.#serverStoppers.splice(0).map((stop) => stop()));
      }
    });
  }

  async #runSetup(attempt: Attempt, { command }: TrialCommand): Promise<Verdict> {
    const log = fileOf(attempt, "setup.log");
    const onLinger = (stop: () => Promise<void>): unknown => this.#serverStoppers.push(stop);
    const result = await runAttemptStep(attempt, { kind: "setup", command, stdio: unattended(log), onLinger });
    return judgeStep(result, "setup", log);
  }

  /** A remote task's check runs on its runner, after its setup, and so never outside the place that it was given. */
  async #runCheck(attempt: Attempt, { command, spec }: TrialCommand, trial: Worktree): Promise<Verdict> {
    if (spec.runner === undefined) return (await runCheck(attempt, { command }, "verify.log")).verdict;
    const cwd = join(trial.path, folderWithin(trial.repository, spec.workspace));
    return this.#order.checkOnRunner({ ...attempt, cwd }, { command, cwd: relative(cwd, attempt.cwd) }, trial);
  }

  /** The steps are not recorded as the task's own, since a check that fails there sends its agent back to work. */
  #attemptFor({ spec, folder }: TrialCommand, root: string, variables: Variables): Attempt {
    const session = this.#session;
    const cwd = join(root, folder);
    mkdirSync(cwd, { recursive: true });
    return {
      session,
      spec: { ...spec, id: `landing-${session.ownerId}` },
      number: ++this.#commands,
      scope: session.scope,
      cwd,
      variables: { ...variables, OMA_TASK_ID: spec.id },
    };
  }

  /** The checks may need a server that a job's setup starts. */
  async #setUpProjects(tasks: TaskRecord[]): Promise<void> {
    const due: Command[] = [];
    for (const setup of tasks.flatMap(({ settings }) => (settings.setup === undefined ? [] : [settings.setup]))) {
      if (!this.#finishedSetups.has(JSON.stringify(setup))) due.push(setup);
      this.#finishedSetups.add(JSON.stringify(setup));
    }
    const verdict = await runProjectSetups(this.#session, due);
    if (verdict.outcome !== "completed") throw new OmaError(`${verdict.reason}; see ${verdict.log}`);
  }
}

function nameTasks(tasks: TaskRecord[]): string {
  const ids = tasks.map(({ spec }) => spec.id);
  return ids.length <= 4 ? ids.join(", ") : `${ids.length} tasks, from ${ids[0]} to ${ids.at(-1)}`;
}
