import leven from "leven";

/** The same for `timeout_seconds`, `Timeout-Seconds` and `timeoutSeconds`. */
export function canonical(word: string): string {
  return word.toLowerCase().replace(/[\s_\u200b\ufeff-]/g, "");
}

/** Both are canonical. Never for a short word, whose neighbours are words of their own. */
export function isSlipFor(typed: string, word: string): boolean {
  if (word.length < 8 || Math.abs(typed.length - word.length) > 2) return false;
  return leven(typed, word, { maxDistance: 3 }) <= 2;
}

export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = canonical(word.slice(0, 100));
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const distance = leven(typed, canonical(candidate), { maxDistance: bestDistance });
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best ?? candidates.find((candidate) => typed.length > 3 && canonical(candidate).includes(typed));
}

export function didYouMean(word: string, candidates: readonly string[]): string {
  const suggestion = nearest(word, candidates);
  return suggestion ? `; did you mean "${suggestion}"?` : "";
}
