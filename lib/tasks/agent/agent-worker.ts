import type { Conversation } from "../../journal/spend";
import type { Stop } from "../../journal/stops";
import type { TaskSpec } from "../../journal/task-spec";
import type { Session } from "../../session/session";
import { findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";
import { type Attempt, fileOf } from "../run/attempt";
import type { Slots } from "../run/slots";
import { type Failure, stopped, type Verdict } from "../run/verdict";
import type { Worker } from "../run/worker";
import { type AgentRun, runAgent } from "./agent-run";
import { type Judgement, judgeAgent } from "./agent-verdict";
import { describeHandover, keepAnswer } from "./answers";
import { refuseUnpricedModels } from "./pricing";
import { type Choice, Rota } from "./rota";
import { recordRefusal } from "./usage-limits";
import { refund, waitForReset } from "./waiting";

/** Does a task's work with an agent CLI. When one vendor cannot serve, it takes another, or waits. */
export class AgentWorker implements Worker {
  answer?: string;
  readonly #rota: Rota;
  readonly #reserveMs: number;
  readonly #slots?: Slots;
  /** By vendor: the conversations that were cut short, and are to be continued. */
  readonly #conversations = new Map<string, Conversation>();
  /** The latest run that got some work done before its vendor gave out. */
  #halfDone?: AgentRun;

  constructor(session: Session, { id, vendors = [], reserveMs = 0 }: TaskSpec, slots?: Slots) {
    const { conversation } = session.state.tasks.get(id) ?? {};
    const names = new Set(
      conversation && vendors.includes(conversation.vendor) ? [conversation.vendor, ...vendors] : vendors,
    );
    if (conversation) this.#conversations.set(conversation.vendor, conversation);
    this.#rota = new Rota(
      session,
      [...names].map((name) => findVendor(name, session.site.config.vendorCommands)),
    );
    this.#reserveMs = reserveMs;
    this.#slots = slots;
  }

  foreseeRefusal(session: Session): Stop | undefined {
    const choice = this.#rota.choose(session.scope.deadline - this.#reserveMs);
    return choice.kind === "stop" ? choice.stop : undefined;
  }

  /** A usage limit does not end the attempt: the loop goes round, to another vendor or to a wait. */
  async work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const { session, spec, scope } = attempt;
    await refuseUnpricedModels(session, [spec]);
    const choose = (): Choice => this.#rota.choose(scope.deadline - this.#reserveMs);
    const denied = new Set<string>();
    for (let repeats = 0; ; ) {
      const choice = choose();
      if (choice.kind === "stop") {
        if (choice.stop.reason === "usage-limit") refund(attempt);
        return stopped(choice.stop);
      }
      if (choice.kind === "wait") {
        const stop = await waitForReset(attempt, choice, () => choose().kind === "stop", this.#slots);
        if (stop) return stopped(stop, `(while waiting; ${choice.reason})`);
        continue;
      }
      const continued = this.#conversations.get(choice.vendor.name);
      const run = await this.#run(attempt, choice.vendor, lastFailure);
      // A conversation that goes on after a wait has still been denied what it was denied before.
      for (const tool of continued ? denied : []) run.progress.deniedTools.add(tool);
      const judgement = judgeAgent(run);
      if (run.result.survivors.length > 0 || judgement.verdict.outcome === "completed") return judgement.verdict;
      const { failure, verdict } = judgement;
      if (failure?.kind !== "usage-limit" && verdict.stop?.reason !== "usage-limit") {
        return this.#startsOver(run, judgement, continued) ? { ...verdict, next: "start-over" } : verdict;
      }

      const { windows, steps, deniedTools } = run.progress;
      for (const tool of deniedTools) denied.add(tool);
      repeats = steps.length > 0 ? 0 : repeats + 1;
      if (failure) recordRefusal(session, run.vendor.name, { failure, windows, repeats });
      if (run.conversation) this.#conversations.set(run.vendor.name, run.conversation);
      this.#noteHalfDone(run, continued);
      refund(attempt);
      await session.ledger.flush();
    }
  }

  async #run(attempt: Attempt, vendor: Vendor, lastFailure?: Failure): Promise<AgentRun> {
    const continued = this.#conversations.get(vendor.name);
    const halfDone = this.#halfDone?.vendor === vendor ? undefined : this.#halfDone;
    const hasFreeFallback = (): boolean => this.#rota.hasFreeFallback(vendor);
    this.#conversations.delete(vendor.name);
    const handover = halfDone && describeHandover(halfDone);
    const run = await runAgent({ attempt, vendor, continued, lastFailure, handover, hasFreeFallback });
    this.answer = keepAnswer(run, fileOf(attempt, "answer.md")) ?? this.answer;
    return run;
  }

  /** Whether the next attempt differs in kind: it has another vendor, or a new conversation. */
  #startsOver(run: AgentRun, { verdict, failure }: Judgement, continued?: Conversation): boolean {
    const { vendor, result, progress } = run;
    const isLasting = failure?.kind === "auth" || failure?.kind === "account";
    const isCapped = result.stop?.reason === "quota" && !result.started;
    if (isLasting || isCapped || failure?.kind === "outage" || failure?.kind === "rate-limit") {
      this.#noteHalfDone(run, continued);
      return (isLasting || this.#rota.hasFreeFallback(vendor)) && this.#rota.drop(vendor);
    }
    // The vendor may never have saved a conversation that was cut short early.
    const failedAtOnce = verdict.outcome === "failed" && result.started && !result.stop && progress.steps.length === 0;
    return continued !== undefined && failedAtOnce;
  }

  #noteHalfDone(run: AgentRun, continued?: Conversation): void {
    if (run.progress.steps.length > 0) this.#halfDone = run;
    else if (continued) this.#halfDone ??= run;
  }
}
