/** Tokens are uncached input plus output. */
export interface Usage {
  tokens: number;
  costUsd: number;
}

export const NO_USAGE: Usage = { tokens: 0, costUsd: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return { tokens: a.tokens + b.tokens, costUsd: a.costUsd + b.costUsd };
}

/** What `total` holds beyond `counted`; never negative. */
export function usageBeyond(total: Usage, counted: Usage): Usage {
  return { tokens: Math.max(0, total.tokens - counted.tokens), costUsd: Math.max(0, total.costUsd - counted.costUsd) };
}
