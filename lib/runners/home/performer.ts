import { EXIT, errorMessage, exitCodeOfError } from "../../errors";
import { asSurvivor, type RemoteJobRecord } from "../../journal/remote";
import type { Stop } from "../../journal/stops";
import type { TaskSpec } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import type { Session } from "../../session/session";
import type { Attempt } from "../../tasks/run/attempt";
import type { Performer } from "../../tasks/run/performer";
import { type Failure, failedBy, type Setback, stopped, type Verdict } from "../../tasks/run/verdict";
import { LinkBroken } from "../link/channel";
import { endJob } from "../remote-job";
import { Dispatch, hasRunAgent } from "./dispatch";
import { Runner } from "./runner";

/** The stops that only the session may order. A job that reports one unasked was stopped by its engine or its host. */
const SESSION_STOPS: Stop["reason"][] = ["timeout", "cancelled", "interrupted"];

/** For the engine's `createRemotePerformer`. */
export function remotePerformers(session: Session): (spec: TaskSpec) => Performer {
  const runners = new Map<string, Runner>();
  return (spec) => {
    const name = spec.runner ?? "";
    const runner = runners.get(name) ?? new Runner(session, name);
    runners.set(name, runner);
    return new RemotePerformer(runner, spec);
  };
}

/** A task's attempts on a runner. One job serves them all, so a retry keeps its setup and does not queue again. */
export class RemotePerformer implements Performer {
  answer?: string;
  #dispatch?: Dispatch;
  /** The marker of the latest job. */
  #latest?: string;
  /** The runner has worked for this task, so a failure to start another job may pass. */
  #hasWorked = false;

  constructor(
    readonly runner: Runner,
    readonly spec: TaskSpec,
    /** A checkout that is only to be checked, in place of the task's worktree. */
    readonly trial?: Worktree,
  ) {}

  foreseeRefusal(): Stop | undefined {
    const { state, quotas } = this.runner.session;
    if (state.tasks.get(this.spec.id)?.worked) return undefined;
    const refusals = (this.spec.vendors ?? []).map((vendor) => quotas.findRefusal(vendor));
    return refusals.every(Boolean) ? refusals.at(-1) : undefined;
  }

  async perform(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const { session, spec, scope, number } = attempt;
    const isJobReused = this.#dispatch !== undefined;
    const verdict = await this.#performInJob(attempt, lastFailure);
    // A job that was lost between two attempts has cost the earlier one already.
    const wasLostIdle = isJobReused && !this.#dispatch && (session.state.tasks.get(spec.id)?.attempts ?? 0) < number;
    return wasLostIdle && !scope.stop ? this.#performInJob(attempt, lastFailure) : verdict;
  }

  async finish(): Promise<void> {
    const { state, trees, ledger } = this.runner.session;
    await Promise.all([this.#endEarlierJobs(), this.#closeJob()]);
    await ledger.flush();
    const left = [...state.remoteJobs.values()].filter(({ start, failure }) => start.task === this.spec.id && failure);
    trees.survivors.push(...left.map(asSurvivor));
  }

  async #performInJob(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    if (this.#dispatch?.isLost) await this.#closeJob();
    const verdict = await this.#ask(attempt, lastFailure).catch((error) => this.#judgeLoss(attempt, error));
    if (verdict.outcome === "completed" || !verdict.stop || !SESSION_STOPS.includes(verdict.stop.reason))
      return verdict;
    const stop = attempt.scope.check();
    if (!stop) return this.#judgeLoss(attempt, new LinkBroken(verdict.reason));
    // The job knows one deadline, and not whether it is the session's or the task's.
    return {
      ...verdict,
      ...stopped(stop),
      cause: verdict.cause,
      reason: verdict.reason.replace(verdict.stop.detail, () => stop.detail),
    };
  }

  /** Starts a job if there is none. Throws if that fails, or the job is lost. */
  async #ask(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const known = this.#dispatch?.exchange;
    if (known) return known.perform(attempt, lastFailure);

    const located = this.runner.locate();
    await attempt.scope.until(located);
    if (attempt.scope.stop) return stopped(attempt.scope.stop, "(before it started)");
    const address = await located;
    const dispatch = new Dispatch(attempt, this.runner.config, address, this.trial);
    this.#dispatch = dispatch;
    this.#latest = dispatch.marker;
    const refusal = await this.runner.inTurn(address, () => dispatch.open());
    if (refusal) return stopped(refusal, "(before it started)");
    const exchange = await dispatch.assign();
    this.#hasWorked = true;
    return exchange.perform(
      attempt,
      lastFailure ?? (hasRunAgent(attempt) ? { reason: "it was cut short" } : undefined),
    );
  }

  async #judgeLoss({ scope }: Attempt, error: unknown): Promise<Setback> {
    const wasWorking = this.#dispatch?.exchange !== undefined;
    const stop = scope.check();
    await this.#closeJob();
    const [cause, { name }] = [errorMessage(error), this.runner];
    if (stop && !wasWorking) return stopped(stop, `(before it started on runner ${name})`);
    if (stop) return { ...stopped(stop, `(runner ${name}: ${cause}; the last checkpoint stands)`), cause: "cut-short" };
    if (wasWorking && error instanceof LinkBroken) {
      return { ...failedBy(`the job on runner ${name} was lost: ${cause}`), exitCode: EXIT.failed, next: "retry" };
    }
    const next = this.#hasWorked && !wasWorking ? "retry" : "give-up";
    return { ...failedBy(`runner ${name}: ${cause}`), exitCode: exitCodeOfError(error), next };
  }

  async #closeJob(): Promise<void> {
    const dispatch = this.#dispatch;
    if (!dispatch) return;
    this.#dispatch = undefined;
    this.answer = dispatch.exchange?.answer ?? this.answer;
    this.#recordEnd(dispatch.marker, await dispatch.close());
  }

  /** A crash or a lost node may have left one. It has no way to the task's files or to admission, so it bars no retry. */
  async #endEarlierJobs(): Promise<void> {
    const { state, site } = this.runner.session;
    const isEarlier = ({ start }: RemoteJobRecord): boolean =>
      start.task === this.spec.id && start.marker !== this.#latest;
    const earlier = [...state.remoteJobs.values()].filter(isEarlier);
    await Promise.all(earlier.map(async ({ start }) => this.#recordEnd(start.marker, await endJob(start, site))));
  }

  #recordEnd(marker: string, failure: string | undefined): void {
    const { state, ledger } = this.runner.session;
    if (state.remoteJobs.has(marker)) ledger.record({ type: "remote-end", marker, task: this.spec.id, failure });
  }
}
