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
  charges: Charge[];
  /** What the replies had come to when it was reported. */
  repliesThen: Usage;
}

interface PricedTotal extends Total {
  usage: Usage;
  /** The cost is the vendor's own figure. */
  isBilled: boolean;
}

/** Works out what one run has used, from reports that overlap and come in any order. */
export class Meter {
  readonly #prices: PriceList;
  readonly #earlier: Usage;
  readonly #replies = new Map<string, { charge: Charge; usage: Usage }>();
  readonly #totals: { run?: Total; conversation?: Total } = {};
  /** By the id of a reply, or by the name of a model that has been announced. */
  readonly #unpriced = new Map<string, string>();
  #ofReplies = NO_USAGE;
  /** Assumed for a charge that names none. */
  #model?: string;

  /** `earlier` is what the conversation had been charged before this run, and `model` the one that the task names. */
  constructor(prices: PriceList, earlier: Usage, model?: string) {
    this.#prices = prices;
    this.#earlier = earlier;
    this.#model = model;
  }

  hear(event: SpendEvent): void {
    if (event.type === "reply") {
      this.#countReply(event.id || `#${this.#replies.size}`, event.charge);
    } else if (event.type === "model") {
      this.#model = event.name;
      if (!event.mayBeBilled && !this.#prices.find(event.name)) this.#unpriced.set(event.name, event.name);
    } else if (!isLess(event.charges, this.#totals[event.covers]?.charges ?? [])) {
      this.#totals[event.covers] = { charges: event.charges, repliesThen: this.#ofReplies };
    }
  }

  get usage(): Usage {
    const [run, conversation] = [this.#totals.run, this.#totals.conversation].map(
      (total) => total && this.#priceTotal(total),
    );
    const totals = [run, conversation && this.#runsShareOf(conversation, run)].filter((total) => total !== undefined);
    const billed = totals.filter(({ isBilled }) => isBilled);
    const bill = billed.find(({ usage }) => allTokens(usage) >= allTokens(this.#ofReplies)) ?? billed.at(-1);
    if (bill) return this.#withLaterReplies(bill);
    const atLeast = (most: Usage, { usage }: PricedTotal): Usage =>
      allTokens(usage) > allTokens(most) ? combineUsage(most, usage, Math.max) : most;
    return totals.reduce(atLeast, this.#ofReplies);
  }

  /** The CLI has summed up the run, to its last reply. */
  get isSummedUp(): boolean {
    return tokensIn(this.#totals.run?.charges ?? []) >= Math.max(1, allTokens(this.#ofReplies));
  }

  /** The models that have been used, or are about to be, and have no price. */
  get unpricedModels(): string[] {
    const inTotals = Object.values(this.#totals).flatMap(({ charges }) =>
      charges.flatMap((one) => this.#lacksPrice(one) ?? []),
    );
    return [...new Set([...this.#unpriced.values(), ...inTotals])];
  }

  #countReply(id: string, reported: Charge): void {
    const before = this.#replies.get(id);
    const charge = {
      model: reported.model ?? before?.charge.model,
      costUsd: reported.costUsd ?? before?.charge.costUsd,
      counts: mapCounts((tokenClass) => Math.max(reported.counts[tokenClass], before?.charge.counts[tokenClass] ?? 0)),
    };
    const [usage, unpriced] = [this.#price(charge, "request"), this.#lacksPrice(charge)];
    this.#replies.set(id, { charge, usage });
    this.#ofReplies = addUsage(this.#ofReplies, subtractUsage(usage, before?.usage ?? NO_USAGE));
    this.#model ??= charge.model;
    if (unpriced === undefined) this.#unpriced.delete(id);
    else this.#unpriced.set(id, unpriced);
  }

  /** The vendor's own figure comes first, unless it is a guess at a model that the config prices. */
  #price({ model = this.#model, counts, costUsd, isGuess }: Charge, span: "request" | "sum"): Usage {
    const tokens = { tokens: sumOfCounts(counts) - counts.cacheRead, cachedTokens: counts.cacheRead };
    const price = costUsd === undefined ? this.#prices.find(model) : isGuess && this.#prices.findConfigured(model);
    if (!price) return { ...tokens, costUsd: costUsd ?? 0 };
    const estimate = costOf(counts, price, span);
    return { ...tokens, costUsd: estimate, estimatedUsd: estimate };
  }

  #lacksPrice(charge: Charge): string | undefined {
    const model = charge.model ?? this.#model;
    return needsPrice(charge) && !this.#prices.find(model) ? (model ?? UNNAMED_MODEL) : undefined;
  }

  #priceTotal(total: Total): PricedTotal {
    const usage = total.charges.map((charge) => this.#price(charge, "sum")).reduce(addUsage, NO_USAGE);
    return { ...total, usage, isBilled: usage.costUsd > (usage.estimatedUsd ?? 0) };
  }

  /** Some versions of Claude Code start their bill afresh on resume, which shows in how little it exceeds this run. */
  #runsShareOf(total: PricedTotal, run: PricedTotal | undefined): PricedTotal | undefined {
    const seen = Math.max(allTokens(total.repliesThen), allTokens(run?.usage ?? NO_USAGE));
    if (total.isBilled && allTokens(total.usage) - seen < allTokens(this.#earlier) / 2) return total;
    const usage = usageBeyond(total.usage, this.#earlier);
    return allTokens(usage) >= seen ? { ...total, usage } : undefined;
  }

  /** Replies that were seen after a bill may be part of it, so only the tokens that it lacks are added. */
  #withLaterReplies({ usage, repliesThen }: PricedTotal): Usage {
    const later = usageBeyond(this.#ofReplies, repliesThen);
    const lacking = usageBeyond(this.#ofReplies, usage);
    const share = allTokens(later) > 0 ? Math.min(1, allTokens(lacking) / allTokens(later)) : 0;
    return addUsage(usage, { ...lacking, costUsd: later.costUsd * share, estimatedUsd: later.costUsd * share });
  }
}

/** Whether the price list's library must be loaded before a meter hears this event. */
export function needsLibrary(event: SpendEvent): boolean {
  if (event.type === "model") return !event.mayBeBilled;
  return (event.type === "total" ? event.charges : [event.charge]).some(needsPrice);
}

function needsPrice({ counts, costUsd }: Charge): boolean {
  return costUsd === undefined && sumOfCounts(counts) > 0;
}

/** A CLI that fails may give a last sum that is empty. */
function isLess(charges: Charge[], earlier: Charge[]): boolean {
  const dollarsIn = (list: Charge[]): number => list.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0);
  return tokensIn(charges) < tokensIn(earlier) && dollarsIn(charges) <= dollarsIn(earlier);
}

function tokensIn(charges: Charge[]): number {
  return charges.reduce((sum, { counts }) => sum + sumOfCounts(counts), 0);
}
