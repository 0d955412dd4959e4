import type { Config } from "../config/config";
import type { Fact } from "../journal/events";
import type { SessionState } from "../journal/state";

/** Caps from the command line, in place of the config's. */
export interface GivenCaps {
  costUsd?: number;
  tokens?: number;
}

/** What a command that governs its session records of the caps, when it joins. */
export function capFacts(state: SessionState, config: Config, given: GivenCaps = {}): Fact[] {
  const cap = {
    ...config.quotaCap,
    costUsd: given.costUsd ?? config.quotaCap.costUsd,
    tokens: given.tokens ?? config.quotaCap.tokens,
  };
  // Without a config there is nothing to say; it may have been deleted along with other untracked files.
  const hasSource = config.files.length > 0 || (given.costUsd ?? given.tokens) !== undefined;
  return hasSource && JSON.stringify(cap) !== JSON.stringify(state.cap) ? [{ type: "quota", cap }] : [];
}
