import {
  addUsage,
  allTokens,
  combineUsage,
  NO_USAGE,
  subtractUsage,
  type Usage,
  usageBeyond,
} from "../../journal/usage";
import { type Charge, mapCounts, sumOfCounts } from "../../vendors/charges";
import type { SpendEvent } from "../../vendors/interpreter";
import { costOf, type PriceList } from "../../vendors/prices";

export const UNNAMED_MODEL = "a model that it did not name";

/** A sum that the CLI has reported. */
interface Total {
  usage: Usage;
  /** The cost is the vendor's own figure. */
  isBilled: boolean;
  /** What the replies had come to when it was reported. */
  repliesThen: Usage;
}

/** Works out what one run has used, from reports that overlap and come in any order. */
export class Meter {
  /** The models that have been used, or are about to be, and have no price. */
  readonly unpriced: Set<string> = new Set();
  readonly #prices: PriceList;
  readonly #earlier: Usage;
  readonly #replies = new Map<string, { charge: Charge; usage: Usage }>();
  readonly #totals: { run?: Total; conversation?: Total } = {};
  #ofReplies = NO_USAGE;
  #model?: string;

  /** `earlier` is what the conversation had been charged before this run, and `model` the one that the task names. */
  constructor(prices: PriceList, earlier: Usage, model?: string) {
    this.#prices = prices;
    this.#earlier = earlier;
    this.#model = model;
  }

  /** Whether the price list's library must be loaded before `hear` is given this event. */
  needsLibrary(event: SpendEvent): boolean {
    const charges = event.type === "total" ? event.charges : [event.type === "reply" ? event.charge : undefined];
    return charges.some((charge) => !charge || (charge.costUsd === undefined && sumOfCounts(charge.counts) > 0));
  }

  hear(event: SpendEvent): void {
    if (event.type === "reply") {
      this.#countReply(event.id, event.charge);
    } else if (event.type === "model") {
      this.#model = event.name;
      if (!this.#prices.find(event.name)) this.unpriced.add(event.name);
    } else {
      const usage = event.charges.map((charge) => this.#price(charge, "sum")).reduce(addUsage, NO_USAGE);
      const isBilled = usage.costUsd > (usage.estimatedUsd ?? 0);
      const isOutdated = allTokens(usage) < allTokens(this.#totals[event.covers]?.usage ?? NO_USAGE);
      if (!isOutdated) this.#totals[event.covers] = { usage, isBilled, repliesThen: this.#ofReplies };
    }
  }

  get usage(): Usage {
    const totals = [this.#totals.run, this.#runsShareOfConversation()].filter((total) => total !== undefined);
    const billed = totals.filter(({ isBilled }) => isBilled);
    const bill = billed.find(({ usage }) => allTokens(usage) >= allTokens(this.#ofReplies)) ?? billed.at(-1);
    if (bill) return this.#withLaterReplies(bill);
    const atLeast = (most: Usage, { usage }: Total): Usage =>
      allTokens(usage) > allTokens(most) ? combineUsage(most, usage, Math.max) : most;
    return totals.reduce(atLeast, this.#ofReplies);
  }

  #countReply(id: string, reported: Charge): void {
    const before = this.#replies.get(id);
    const charge = {
      model: reported.model ?? before?.charge.model,
      costUsd: reported.costUsd ?? before?.charge.costUsd,
      counts: mapCounts((tokenClass) => Math.max(reported.counts[tokenClass], before?.charge.counts[tokenClass] ?? 0)),
    };
    const usage = this.#price(charge, "request");
    this.#replies.set(id, { charge, usage });
    this.#ofReplies = addUsage(this.#ofReplies, subtractUsage(usage, before?.usage ?? NO_USAGE));
    this.#model = charge.model ?? this.#model;
  }

  /** The config outranks the vendor's own figure, and that outranks the library. */
  #price({ model = this.#model, counts, costUsd }: Charge, span: "request" | "sum"): Usage {
    const tokens = { tokens: sumOfCounts(counts) - counts.cacheRead, cachedTokens: counts.cacheRead };
    const price = costUsd === undefined ? this.#prices.find(model) : this.#prices.findConfigured(model);
    if (!price && costUsd === undefined && sumOfCounts(counts) > 0) this.unpriced.add(model ?? UNNAMED_MODEL);
    if (!price) return { ...tokens, costUsd: costUsd ?? 0 };
    const estimate = costOf(counts, price, span);
    return { ...tokens, costUsd: estimate, estimatedUsd: estimate };
  }

  /** Some versions of Claude Code start their bill afresh on resume, which shows in how little it exceeds this run. */
  #runsShareOfConversation(): Total | undefined {
    const total = this.#totals.conversation;
    if (!total) return undefined;
    const seen = Math.max(allTokens(total.repliesThen), allTokens(this.#totals.run?.usage ?? NO_USAGE));
    if (total.isBilled && allTokens(total.usage) - seen < allTokens(this.#earlier) / 2) return total;
    const usage = usageBeyond(total.usage, this.#earlier);
    return allTokens(usage) >= seen ? { ...total, usage } : undefined;
  }

  /** Replies that were seen after a bill may be part of it, so only the tokens that it lacks are added. */
  #withLaterReplies({ usage, repliesThen }: Total): Usage {
    const later = usageBeyond(this.#ofReplies, repliesThen);
    const lacking = usageBeyond(this.#ofReplies, usage);
    const share = allTokens(later) > 0 ? Math.min(1, allTokens(lacking) / allTokens(later)) : 0;
    return addUsage(usage, { ...lacking, costUsd: later.costUsd * share, estimatedUsd: later.costUsd * share });
  }
}
