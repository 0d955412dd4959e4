import type { Stop } from "../../journal/stops";
import { Latch } from "../../process/wait";
import { onHeartbeat } from "../../session/heartbeat";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { Vendor } from "../../vendors/vendor";
import type { AgentStream } from "./agent-stream";
import { onWrites } from "./on-writes";
import { patienceMs } from "./patience";
import { describeUnpriced } from "./pricing";
import type { Progress } from "./progress";
import type { RunAccount } from "./run-account";
import { enforceShare } from "./usage-limits";

export interface WatchedAgent {
  session: Session;
  /** The agent's own. */
  scope: Scope;
  vendor: Vendor;
  stream: AgentStream;
  account: RunAccount;
  hasFreeFallback(): boolean;
}

/** Looks after a running agent: stops it at a cap, and gives up on a CLI that has nothing more to do. */
export class AgentWatch {
  /** Opens when the CLI need no longer be waited for. */
  readonly done: Latch = new Latch();
  readonly close: () => void;
  readonly #watched: WatchedAgent;
  /** The wait starts anew with each ending, and whenever background work finishes. */
  #wait?: Pick<Progress, "ending" | "background"> & { since: number };
  /** What the run had used when it was first seen to be past a cap. */
  #tokensAtCap = Infinity;

  constructor(watched: WatchedAgent) {
    this.#watched = watched;
    const look = (): void => this.#look();
    this.close = watched.session.quotas.capsUsage ? onWrites(() => watched.stream.paths, look) : onHeartbeat(look);
  }

  /** The agent has had a further reply since it was past a cap, and is still at work. */
  get spendsOnPastCap(): boolean {
    const { account, stream } = this.#watched;
    return account.tokens > this.#tokensAtCap && !stream.progress.ending;
  }

  #look(): void {
    const react = (): void => this.#react();
    // An unreadable log shows when the stream is finished.
    this.#watched.stream.catchUp().then(react, () => {});
    this.#stopAtCaps();
  }

  #react(): void {
    this.#stopAtCaps();
    if (!this.#isOver()) return;
    this.#watched.stream.progress.settle();
    this.done.open();
  }

  #stopAtCaps(): void {
    const { scope, stream, account } = this.#watched;
    const stop = this.#findStop();
    this.#tokensAtCap = stop ? Math.min(this.#tokensAtCap, account.tokens) : Infinity;
    if (!stop) return;
    // An agent that has finished may exit by itself, unless a subagent that it has left behind spends on.
    if (!stream.progress.isFinished || account.tokens > this.#tokensAtCap) scope.end(stop);
  }

  #findStop(): Stop | undefined {
    const { session, vendor, stream, account } = this.#watched;
    const { unpricedModels } = account;
    // Other commands spend from the same caps.
    if (session.quotas.capsUsage) session.poll();
    if (unpricedModels.length > 0 && session.quotas.lowest("costUsd") !== undefined) {
      return { reason: "error", detail: describeUnpriced(unpricedModels) };
    }
    return session.quotas.findInterruption(vendor.name) ?? enforceShare(session, vendor.name, stream.progress.windows);
  }

  #isOver(): boolean {
    const { session, scope, vendor, stream, hasFreeFallback } = this.#watched;
    const { ending, background, hopeless, struggle } = stream.progress;
    if (!ending) return hopeless !== undefined || (struggle !== undefined && hasFreeFallback());
    const now = session.clock.now();
    if (this.#wait?.ending !== ending || this.#wait.background !== background)
      this.#wait = { ending, background, since: now };
    return now - this.#wait.since >= patienceMs(stream.progress, vendor, scope.deadline - this.#wait.since);
  }
}
