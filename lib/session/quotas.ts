import type { Stop } from "../journal/stops";
import type { Usage } from "../journal/usage";
import { interruptAgent, refuseAgent } from "./admission";
import type { Ledger } from "./ledger";

/** The caps of a command's session and of those that enclose it. */
export class Quotas {
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The cap that admits no new agent of this vendor. */
  findRefusal(vendor: string | undefined): Stop | undefined {
    return this.#ledger.states.map((state) => refuseAgent(state, vendor)).find(Boolean);
  }

  /** The cap that stops a running agent of this vendor. */
  findInterruption(vendor: string): Stop | undefined {
    return this.#ledger.states.map((state) => interruptAgent(state, vendor)).find(Boolean);
  }

  /** Usage counts up, to every enclosing session. */
  recordUsage(task: string, vendor: string, usage: Usage): void {
    this.#ledger.record({ type: "usage", task, vendor, usage });
    this.#ledger.recordInAncestors({ type: "usage", vendor, usage });
    void this.#ledger.flush();
  }

  /** Notes that work ended because of `stop`, if that is a cap. */
  recordIfCapped(stop: Stop | undefined): void {
    const [own] = this.#ledger.states;
    if (stop?.reason === "quota" && !own?.capped) this.#ledger.record({ type: "capped", detail: stop.detail });
  }
}
