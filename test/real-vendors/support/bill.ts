// What a mock model's replies cost, worked out from its own ledger and from prices that are written out here.
import { expect } from "vitest";

/** For the models that neither their CLI nor the price library knows. */
export const CONFIGURED_PRICES = {
  "gpt-6.3-astra": { input: 10, output: 50, cache_read: 1, cache_write: 12.5 },
  "qwen3-coder-plus": { input: 1, output: 5, cache_read: 0.2 },
};

const PRICES = {
  ...CONFIGURED_PRICES,
  "claude-opus-5-6": { input: 4, output: 20, cache_read: 0.2, cache_write: 8 },
  "claude-sonnet-4-5": { input: 3, output: 15, cache_read: 0.3, cache_write: 6 },
  "gemini-2.5-pro": { input: 1.25, output: 10, cache_read: 0.125 },
  "mock-model": { input: 3, output: 15, cache_read: 0.3 },
};

/** A reply with every class of token that the vendor's API has. */
export const richUsage = (vendor, scale = 1) => ({
  input: 40_000 * scale,
  cached: 25_000 * scale,
  written: vendor === "claude" || vendor === "codex" ? 5000 * scale : 0,
  output: 2000 * scale,
  reasoning: 500 * scale,
});

export function costOf({ model, usage: { input, cached, written, output } }) {
  const price = PRICES[model];
  const uncached = (input - cached - written) * price.input + written * (price.cache_write ?? price.input);
  return (uncached + cached * price.cache_read + output * price.output) / 1e6;
}

/** What oma's `usage` must be, to the token and to a thousandth of a cent. */
export function billOf(replies) {
  const sum = (amountOf) => replies.reduce((total, reply) => total + amountOf(reply), 0);
  return {
    tokens: sum(({ usage }) => usage.input - usage.cached + usage.output),
    cachedTokens: sum(({ usage }) => usage.cached),
    costUsd: expect.closeTo(sum(costOf), 5),
  };
}
