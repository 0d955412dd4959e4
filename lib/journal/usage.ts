import * as v from "valibot";
import { maybe, number } from "./shapes";

export const usage = v.object({
  /** Uncached input plus output: what a token cap counts. */
  tokens: number,
  /** For every class of token. */
  costUsd: number,
  /** Input that was read from the vendor's cache. */
  cachedTokens: maybe(number),
  /** The part of `costUsd` that oma worked out from a price list. The rest is the vendor's own figure. */
  estimatedUsd: maybe(number),
});

export type Usage = v.InferOutput<typeof usage>;

export const NO_USAGE: Usage = { tokens: 0, costUsd: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return combineUsage(a, b, (x, y) => x + y);
}

/** Negative where a vendor's own figure has replaced a higher estimate. */
export function subtractUsage(a: Usage, b: Usage): Usage {
  return combineUsage(a, b, (x, y) => x - y);
}

/** What `total` holds beyond `counted`; never negative. */
export function usageBeyond(total: Usage, counted: Usage): Usage {
  return combineUsage(total, counted, (x, y) => Math.max(0, x - y));
}

export function allTokens({ tokens, cachedTokens = 0 }: Usage): number {
  return tokens + cachedTokens;
}

/** Dollars are rounded far below a cent, so that an estimate that is taken back leaves exactly nothing. */
export function combineUsage(a: Usage, b: Usage, combine: (a: number, b: number) => number): Usage {
  const field = (key: keyof Usage): number => Number(combine(a[key] ?? 0, b[key] ?? 0).toFixed(10)) || 0;
  const [cachedTokens, estimatedUsd] = [field("cachedTokens"), field("estimatedUsd")];
  return {
    tokens: field("tokens"),
    costUsd: field("costUsd"),
    ...(cachedTokens !== 0 && { cachedTokens }),
    ...(estimatedUsd !== 0 && { estimatedUsd }),
  };
}
