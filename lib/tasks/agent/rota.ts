import type { UsageLimit } from "../../journal/spend";
import type { Stop } from "../../journal/stops";
import type { Session } from "../../session/session";
import type { Vendor } from "../../vendors/vendor";
import { endOfWait, stopFor } from "./usage-limits";

const NO_VENDOR: Stop = { reason: "error", detail: "the task names no vendor" };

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
    const now = session.clock.now();
    const vendor = this.#vendors.find((one) => this.#isFree(one, now));
    if (vendor) {
      this.#vendors = [vendor, ...this.#vendors.filter((one) => one !== vendor)];
      return { kind: "go", vendor };
    }
    const admitted = this.#vendors.filter(({ name }) => !session.quotas.findRefusal(name));
    const [soonest] = admitted.flatMap(({ name }) => session.quotas.findHold(name, now) ?? []).sort(byReset);
    if (!soonest) return { kind: "stop", stop: session.quotas.findRefusal(this.#vendors.at(-1)?.name) ?? NO_VENDOR };
    const [until, stop] = [endOfWait(soonest, now, deadline), stopFor(soonest, now)];
    return until === undefined ? { kind: "stop", stop } : { kind: "wait", until, reason: stop.detail };
  }

  /** Whether a vendor other than `vendor` could serve at once. */
  hasFreeFallback(vendor: Vendor): boolean {
    return this.#vendors.some((one) => one !== vendor && this.#isFree(one, this.#session.clock.now()));
  }

  /** Gives `vendor` up for this task, unless it is the last. Returns whether it did. */
  drop(vendor: Vendor): boolean {
    if (this.#vendors.length === 1) return false;
    this.#vendors = this.#vendors.filter((one) => one !== vendor);
    return true;
  }

  /** A cap may be one vendor's alone. */
  #isFree({ name }: Vendor, now: number): boolean {
    return !this.#session.quotas.findRefusal(name) && !this.#session.quotas.findHold(name, now);
  }
}

function byReset(a: UsageLimit, b: UsageLimit): number {
  return (a.resetsAt ?? Number.MAX_VALUE) - (b.resetsAt ?? Number.MAX_VALUE);
}
