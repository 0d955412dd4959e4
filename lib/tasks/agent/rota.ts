import type { UsageLimit } from "../../journal/spend";
import type { Stop } from "../../journal/stops";
import type { Session } from "../../session/session";
import type { Vendor } from "../../vendors/vendor";
import { endOfWait, findHold, stopFor } from "./usage-limits";

export type Choice =
  { kind: "go"; vendor: Vendor } | { kind: "wait"; until: number; reason: string } | { kind: "stop"; stop: Stop };

/** Which of a task's vendors serves it next. The task stays with one for as long as that one can serve. */
export class Rota {
  readonly #session: Session;
  /** The one that served last comes first. */
  #vendors: Vendor[];

  constructor(session: Session, vendors: Vendor[]) {
    this.#session = session;
    this.#vendors = vendors;
  }

  choose(deadline: number): Choice {
    const session = this.#session;
    const vendor = this.#vendors.find((one) => this.#isFree(one));
    if (vendor) {
      this.#vendors = [vendor, ...this.#vendors.filter((one) => one !== vendor)];
      return { kind: "go", vendor };
    }
    const admitted = this.#vendors.filter(({ name }) => !session.quotas.findRefusal(name));
    const [soonest] = admitted.flatMap(({ name }) => findHold(session, name) ?? []).sort(byReset);
    if (!soonest) return this.#refusal();
    const now = session.clock.now();
    const [until, stop] = [endOfWait(soonest, now, deadline), stopFor(soonest, now)];
    return until === undefined ? { kind: "stop", stop } : { kind: "wait", until, reason: stop.detail };
  }

  /** Whether a vendor other than `vendor` could serve at once. */
  hasFreeFallback(vendor: Vendor): boolean {
    return this.#vendors.some((one) => one !== vendor && this.#isFree(one));
  }

  /** Gives `vendor` up for this task, unless it is the last. Returns whether it did. */
  drop(vendor: Vendor): boolean {
    if (this.#vendors.length === 1) return false;
    this.#vendors = this.#vendors.filter((one) => one !== vendor);
    return true;
  }

  /** A cap may be one vendor's alone. */
  #isFree({ name }: Vendor): boolean {
    return !this.#session.quotas.findRefusal(name) && !findHold(this.#session, name);
  }

  /** A limit may have run out since it was looked at, and then nothing refuses. */
  #refusal(): Choice {
    const stop = this.#vendors.map(({ name }) => this.#session.quotas.findRefusal(name)).findLast(Boolean);
    return stop
      ? { kind: "stop", stop }
      : { kind: "wait", until: this.#session.clock.now(), reason: "a limit has just reset" };
  }
}

function byReset(a: UsageLimit, b: UsageLimit): number {
  return (a.resetsAt ?? Number.MAX_VALUE) - (b.resetsAt ?? Number.MAX_VALUE);
}
