import leven from "leven";

/** The same for `timeout_seconds`, `Timeout-Seconds` and `timeoutSeconds`. */
export function canonical(word: string): string {
  return word.toLowerCase().replace(/[\s_\u200b\ufeff-]/g, "");
}

export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = canonical(word.slice(0, 100));
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const distance = leven(typed, canonical(candidate));
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best ?? candidates.find((candidate) => typed.length > 3 && canonical(candidate).includes(typed));
}

export function didYouMean(word: string, candidates: readonly string[]): string {
  const suggestion = nearest(word, candidates);
  return suggestion ? `; did you mean "${suggestion}"?` : "";
}
