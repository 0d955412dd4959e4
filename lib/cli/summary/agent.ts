import type { Usage } from "../../journal/usage";
import { dollars, oneLine } from "../plain-text";

export function describeUsage(usage: Usage, prefix = ""): string {
  const { tokens, cachedTokens, costUsd } = usage;
  const cached = cachedTokens ? ` (and ${cachedTokens} cached)` : "";
  const parts = [tokens > 0 && `${tokens} tokens${cached}`, costUsd > 0 && describeCost(usage)].filter(Boolean);
  return parts.length > 0 ? prefix + parts.join(", ") : "";
}

export function describeCost({ costUsd, estimatedUsd }: Usage): string {
  return estimatedUsd ? `${dollars(costUsd)} (estimated)` : dollars(costUsd);
}

export function describeUncounted(uncounted: string[]): string[] {
  return uncounted.map((detail) => `not counted: ${oneLine(detail)}`);
}
