import { join } from "node:path";
import type { TaskSpec } from "../../journal/task-spec";
import type { Variables } from "../../process/environment";
import { createLogFile } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { variablesForSteps } from "../../tasks/git/excludes";
import { describePaths } from "../../tasks/git/paths";
import { noteByProducts } from "../../tasks/git/side-steps";
import { loadLocalPerformers } from "../../tasks/run/engine";
import type { Performer } from "../../tasks/run/performer";
import { TaskVariables } from "../../tasks/run/task-variables";
import { failedBy, type Verdict } from "../../tasks/run/verdict";
import { inPlace } from "../../tasks/run/workplace";
import { HANDOVER_MS, type Standing, type ToHost } from "../link/to-host";
import type { HostCheckout } from "./checkout";
import type { Home } from "./home";
import { Reporter } from "./reporter";

/** Runs one task's attempts as home asks for them, with the same performer that runs them locally. */
export class HostedTask {
  readonly #reporter: Reporter;
  readonly #scope: Scope;
  readonly #variables: TaskVariables;
  #attempting?: Promise<void>;
  #hasUnsavedChanges = false;

  constructor(
    readonly session: Session,
    readonly spec: TaskSpec,
    readonly checkout: HostCheckout,
    readonly home: Home,
  ) {
    this.#reporter = new Reporter(session, spec.id, checkout, home);
    this.#scope = session.scope.child();
    this.#scope.onStop(() => this.#reporter.hurry());
    session.scope.onStop(() => home.giveUpAfter(session.trees.graceMs + HANDOVER_MS));
    this.#variables = new TaskVariables(session.site);
    session.approve = (admission) => this.#reporter.approve(admission);
  }

  /** Returns when home has no more attempts to ask for. Either way, and also if it throws, every step has ended. */
  async serve(): Promise<void> {
    const { session, spec, home } = this;
    const workplace = {
      ...inPlace(spec.workspace),
      besideWork: (run: () => Promise<Verdict>) => this.#besideWork(run),
    };
    const performer = (await loadLocalPerformers(session, [spec]))(spec, workplace);
    const variables = { ...variablesForSteps(this.checkout.folder), ...this.#variables.lend(spec) };
    try {
      await home.send({ type: "ready" });
      for (let message = await home.receive(); message.type !== "finish"; message = await home.receive()) {
        if (message.type === "perform") this.#attempting = this.#attempt(performer, variables, message);
        else if (message.type === "standing") this.#obey(message.standing);
        else if (message.type === "stop") this.#scope.end(message.stop);
        else if (message.type === "record") session.ledger.record(message.record);
      }
    } finally {
      await session.stopLingering();
      await this.#attempting;
      await this.#reporter.close();
      this.#variables.release();
    }
  }

  async #attempt(performer: Performer, variables: Variables, order: ToHost & { type: "perform" }): Promise<void> {
    const { session, spec } = this;
    const run = async (): Promise<Verdict> => {
      const { reason, output } = order.lastFailure ?? {};
      const log = output === undefined ? undefined : join(this.checkout.scratch, "last-failure.log");
      if (log) createLogFile(log, output);
      // So that the deadline, and what else home has sent, binds the attempt from its start.
      await session.ledger.flush();
      session.poll();
      const attempt = { session, spec, number: order.number, scope: this.#scope, cwd: spec.workspace, variables };
      return performer.perform(attempt, order.lastFailure && { reason, log });
    };
    const verdict = await run().catch(failedBy);
    await this.#save();
    await this.#reporter.sendVerdict(this.#judgeHandover(verdict), performer.answer);
  }

  /** Work that is not at home has not completed. */
  #judgeHandover(verdict: Verdict): Verdict {
    const failure = this.#reporter.saveFailure;
    if (failure !== undefined) {
      const unsaved = `its work could not be brought home from ${this.checkout.folder.path}: ${failure}`;
      return verdict.stop
        ? { ...verdict, reason: `${verdict.reason}; ${unsaved}`, next: "give-up" }
        : failedBy(unsaved);
    }
    const { leftBehind } = this.checkout;
    if (verdict.outcome !== "completed" || leftBehind.length === 0) return verdict;
    const remark = `ignored or secret files did not come back from the runner: ${describePaths(leftBehind)}`;
    return { ...verdict, reason: verdict.reason === undefined ? remark : `${verdict.reason}; ${remark}` };
  }

  async #besideWork(run: () => Promise<Verdict>): Promise<Verdict> {
    await this.#save();
    this.#hasUnsavedChanges = true;
    return noteByProducts(this.checkout.folder, "step", run);
  }

  /** The end of the agent or command brings a checkpoint by itself. */
  async #save(): Promise<void> {
    await this.#reporter.settle();
    if (this.#hasUnsavedChanges || this.#reporter.saveFailure !== undefined) await this.#reporter.checkpoint();
    this.#hasUnsavedChanges = false;
  }

  #obey({ leftMs, vendors, cap, skipsGrace }: Standing): void {
    const { ledger, clock, quotas, trees } = this.session;
    if (leftMs !== undefined) {
      ledger.record({ type: "deadline", deadline: { time: clock.now() + leftMs, source: "the session at home" } });
    }
    for (const { vendor, ...imposed } of vendors) quotas.imposed.set(vendor, imposed);
    // Only home knows what all tasks have used, so only home stops an agent.
    ledger.record({ type: "quota", cap: { ...cap, interrupt: false } });
    trees.skipsGrace ||= skipsGrace;
  }
}
