import type { Stop } from "../../journal/stops";
import { Latch } from "../../process/wait";
import { onHeartbeat } from "../../session/heartbeat";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { Vendor } from "../../vendors/vendor";
import type { AgentStream } from "./agent-stream";
import { patienceMs } from "./patience";
import { describeUnpriced } from "./pricing";
import type { Progress } from "./progress";
import type { RunAccount } from "./run-account";
import { enforceShare } from "./usage-limits";

/** Under a cap, every reply must be seen before the next is asked for. */
const CAPPED_INTERVAL_MS = 50;

export interface Watched {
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
  readonly #watched: Watched;
  /** The wait starts anew with each ending, and whenever background work finishes. */
  #wait?: Pick<Progress, "ending" | "background"> & { since: number };

  constructor(watched: Watched) {
    this.#watched = watched;
    this.close = (watched.session.quotas.capsUsage ? atCappedPace : onHeartbeat)(() => this.#look());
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
    const stop = this.#findStop();
    if (stop && !this.#watched.stream.progress.isFinished) this.#watched.scope.end(stop);
  }

  #findStop(): Stop | undefined {
    const { session, vendor, stream, account } = this.#watched;
    const { unpricedModels } = account;
    if (unpricedModels.length > 0 && session.quotas.lowest("costUsd") !== undefined) {
      return { reason: "error", detail: `a dollar cap cannot hold: ${describeUnpriced(unpricedModels)}` };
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

function atCappedPace(listener: () => void): () => void {
  const timer = setInterval(listener, CAPPED_INTERVAL_MS).unref();
  return () => clearInterval(timer);
}
