import type { TaskSpec } from "../../journal/task-spec";
import { addUsage, allTokens, NO_USAGE, subtractUsage, type Usage } from "../../journal/usage";
import type { Session } from "../../session/session";
import type { SpendEvent } from "../../vendors/interpreter";
import { PriceList } from "../../vendors/prices";
import type { Vendor } from "../../vendors/vendor";
import { expectedModel } from "./expected-model";
import { Meter, needsLibrary } from "./meter";

export interface AccountOpening {
  session: Session;
  spec: TaskSpec;
  vendor: Vendor;
  /** What the conversation had been charged before this run. */
  earlier: Usage;
  /** What the journal holds for this run already. */
  recorded?: Usage;
}

/** Keeps the journal up to date with one run's conversation and spend. */
export class RunAccount {
  readonly #opening: AccountOpening;
  readonly #prices: PriceList;
  readonly #meter: Meter;
  #recorded: Usage;

  constructor(opening: AccountOpening) {
    const { session, spec, vendor, earlier, recorded = NO_USAGE } = opening;
    this.#opening = opening;
    this.#recorded = recorded;
    this.#prices = new PriceList(session.site.config.prices, vendor.standInPrices);
    this.#meter = new Meter(this.#prices, earlier, expectedModel(session, spec, vendor));
  }

  get unpricedModels(): string[] {
    return this.#meter.unpricedModels;
  }

  /** Of every class, in this run. */
  get tokens(): number {
    return allTokens(this.#recorded);
  }

  get isSummedUp(): boolean {
    return this.#meter.isSummedUp;
  }

  /** With the conversation's earlier runs. */
  get chargedToConversation(): Usage {
    return addUsage(this.#opening.earlier, this.#recorded);
  }

  loadPrices(): Promise<void> {
    return this.#prices.loadLibrary();
  }

  async charge(events: SpendEvent[]): Promise<void> {
    if (events.length === 0) return;
    if (events.some(needsLibrary)) await this.loadPrices();
    for (const event of events) this.#meter.hear(event);

    const { session, spec, vendor } = this.#opening;
    const change = subtractUsage(this.#meter.usage, this.#recorded);
    // A run that is read again after a crash starts behind what the journal holds.
    const isBehind = change.tokens < 0 || (change.cachedTokens ?? 0) < 0;
    if (isBehind || Object.values(change).every((amount) => amount === 0)) return;
    this.#recorded = addUsage(this.#recorded, change);
    session.quotas.recordUsage(spec.id, vendor.name, change);
  }

  recordConversation(id: string): void {
    const { session, spec, vendor } = this.#opening;
    const charged = this.chargedToConversation;
    session.ledger.record({ type: "conversation", task: spec.id, vendor: vendor.name, id, charged });
  }

  /** Later runs with the same model setting can then be refused before they start. */
  recordUnpriced(): void {
    const { session, spec, vendor } = this.#opening;
    const models = this.unpricedModels;
    if (models.length === 0) return;
    const asked = expectedModel(session, spec, vendor);
    session.ledger.record({ type: "unpriced", skippable: true, vendor: vendor.name, asked, models });
  }

  noteUncounted(detail: string): void {
    const { session, spec } = this.#opening;
    session.ledger.record({ type: "uncounted", skippable: true, task: spec.id, detail });
  }
}
