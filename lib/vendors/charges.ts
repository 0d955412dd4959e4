// What a vendor bills for.
import { asAmount } from "./json-lines";

/** The classes do not overlap. */
export interface TokenCounts {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** Written to Anthropic's one-hour cache, which costs more than its five-minute one. */
  longCacheWrite: number;
  /** Thinking included. */
  output: number;
}

export interface Charge {
  /** Absent if the CLI does not say. The run's model is then assumed. */
  model?: string;
  counts: TokenCounts;
  /** The vendor's own figure. */
  costUsd?: number;
  /** The figure is for a model that is not the vendor's. */
  isGuess?: boolean;
}

export const TOKEN_CLASSES = ["input", "cacheRead", "cacheWrite", "longCacheWrite", "output"] as const;

type RawCounts = Partial<Record<keyof TokenCounts, unknown>>;

export function tokenCounts(raw: RawCounts): TokenCounts {
  return mapCounts((tokenClass) => asAmount(raw[tokenClass]));
}

/** For an API whose input count includes what was read from the cache, or written to it. */
export function countsWithinInput(raw: RawCounts): TokenCounts {
  const counts = tokenCounts(raw);
  return { ...counts, input: asAmount(counts.input - counts.cacheRead - counts.cacheWrite) };
}

/** For an API whose output count may leave out thinking, which its total always includes. */
export function countsWithinTotal(raw: RawCounts, total: unknown): TokenCounts {
  const output = Math.max(asAmount(raw.output), asAmount(total) - asAmount(raw.input));
  return countsWithinInput({ ...raw, output });
}

export function mapCounts(count: (tokenClass: keyof TokenCounts) => number): TokenCounts {
  return {
    input: count("input"),
    cacheRead: count("cacheRead"),
    cacheWrite: count("cacheWrite"),
    longCacheWrite: count("longCacheWrite"),
    output: count("output"),
  };
}

export function sumOfCounts(counts: TokenCounts): number {
  return TOKEN_CLASSES.reduce((sum, tokenClass) => sum + counts[tokenClass], 0);
}
