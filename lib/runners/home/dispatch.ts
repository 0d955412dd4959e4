import { existsSync } from "node:fs";
import { join } from "node:path";
import type { RunnerConfig } from "../../config/runners";
import { formatDuration } from "../../config/time";
import type { Address, RemotePhase } from "../../journal/remote";
import type { Stop } from "../../journal/stops";
import type { Worktree } from "../../journal/worktrees";
import { Scope } from "../../session/scope";
import type { Attempt } from "../../tasks/run/attempt";
import type { Link } from "../link/link";
import { type CheckoutDescription, HANDOVER_MS } from "../link/to-host";
import { RemoteJob } from "../remote-job";
import { assignmentOf } from "./assignment";
import { Exchange } from "./exchange";
import { Mirror } from "./mirror";
import { describeCheckout, sendCheckout } from "./outbound";

const FRESH_START = "it goes on from the last checkpoint, in a new conversation: the earlier one stayed with its job";

/** One job as a part of the session: recorded before it exists, told of a stop, and recorded as gone. */
export class Dispatch {
  /** Set once the job has the task's files. */
  exchange?: Exchange;
  readonly #first: Attempt;
  readonly #job: RemoteJob;
  readonly #mirror: Mirror;
  /** Ends when the job has had its time to stop and hand over. */
  readonly #handover: Scope;
  readonly #aborter = new AbortController();
  #link?: Link;
  #describing?: Promise<CheckoutDescription>;
  #stopListening?: () => void;
  #handoverEndsAt = Infinity;
  #lastDetail?: string;

  constructor(first: Attempt, runner: RunnerConfig, address: Address, trial?: Worktree) {
    const { session, scope } = first;
    const { site, clock, trees } = session;
    const detail = `it did not hand over its work within ${formatDuration(trees.graceMs + HANDOVER_MS)}`;
    this.#first = first;
    this.#job = new RemoteJob({ site, runner, address, graceMs: trees.graceMs, leftMs: scope.deadline - clock.now() });
    this.#handover = new Scope(clock, [{ time: () => this.#handoverEndsAt, stop: { reason: "error", detail } }]);
    this.#handover.onStop(() => this.#link?.hangUp(detail));
    this.#mirror = new Mirror(first, this.#handover, trial);
  }

  get marker(): string {
    return this.#job.order.marker;
  }

  get isLost(): boolean {
    return this.#link?.isBroken ?? true;
  }

  /** Returns why the job was refused, if it was. Otherwise an oma now runs in it. */
  async open(): Promise<Stop | undefined> {
    const { session, spec, scope } = this.#first;
    const { name, marker, address, graceMs } = this.#job.order;
    const job = { name, marker, address, graceMs, task: spec.id, owner: session.ownerId, runner: spec.runner ?? "" };
    const refusal = await session.admit({ scope, facts: () => [{ type: "remote-job", ...job }] });
    if (refusal) return refusal;
    this.#stopListening = scope.onStop((stop) => this.#stop(stop));
    // While the job starts, so that it holds its place in the engine no longer than it must. `assign` meets a failure.
    this.#describing = describeCheckout(this.#mirror, this.#first.cwd);
    this.#describing.catch(() => {});
    this.#link = await this.#job.open(this.#aborter.signal, (detail) => {
      if (detail !== this.#lastDetail) this.#recordPhase("queued", detail);
    });
    return undefined;
  }

  /** Sends the task and its files. */
  async assign(): Promise<Exchange> {
    const [first, link, checkout] = [this.#first, this.#link, await this.#describing];
    this.#aborter.signal.throwIfAborted();
    if (!link || !checkout) throw new Error("the job is not open");
    const hasSubmodules = existsSync(join(this.#mirror.folder.path, ".gitmodules"));
    const remarks = [hasRunAgent(first) && FRESH_START, hasSubmodules && "submodules are empty folders on a runner"];
    this.#recordPhase("running", remarks.filter(Boolean).join("; ") || undefined);
    await link.send({ type: "assign", assignment: assignmentOf(first, this.#job.order.runner, checkout) });
    await sendCheckout(this.#mirror, checkout, link);
    await link.expect("ready");
    this.exchange = new Exchange(first, this.marker, link, this.#mirror);
    return this.exchange;
  }

  /** Returns why the job is not confirmed gone, if it is not. */
  async close(): Promise<string | undefined> {
    this.#startHandover();
    await this.exchange?.finish();
    const failure = await this.#job.close();
    await this.#describing?.catch(() => {});
    this.#stopListening?.();
    this.#handover.dispose();
    this.#mirror.dispose();
    return failure;
  }

  #stop(stop: Stop): void {
    this.#recordPhase("stopping");
    this.#aborter.abort();
    this.#startHandover();
    // A job that has not got its files yet has nothing to hand over.
    if (this.exchange) void this.#link?.send({ type: "stop", stop });
    else this.#handover.end(stop);
  }

  #startHandover(): void {
    const { clock, trees } = this.#first.session;
    this.#handoverEndsAt = Math.min(this.#handoverEndsAt, clock.now() + trees.graceMs + HANDOVER_MS);
  }

  #recordPhase(phase: RemotePhase, detail?: string): void {
    const { session, spec } = this.#first;
    this.#lastDetail = detail;
    session.ledger.record({ type: "remote-phase", skippable: true, marker: this.marker, task: spec.id, phase, detail });
  }
}

/** Whether an agent has worked on the task before, and is to do so again. */
export function hasRunAgent({ session, spec }: Attempt): boolean {
  const task = session.state.tasks.get(spec.id);
  return task?.worked === undefined && task?.trees.some(({ start }) => start.step === "agent") === true;
}
