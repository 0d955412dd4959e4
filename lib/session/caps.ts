// Which caps a command records when it joins a session.
import type { Config } from "../config/config";
import type { Fact } from "../journal/events";
import type { GivenCaps, SessionSpend } from "../journal/spend";

export type { GivenCaps };

/** For a command that governs its session. A flag outranks the config, and lasts until the flag is given again. */
export function capFacts(state: SessionSpend, config: Config, flags: GivenCaps = {}): Fact[] {
  const given = { ...state.givenCaps, ...withoutGaps(flags) };
  // A config may have been deleted along with other untracked files, so the lack of one lifts no cap.
  const cap = { ...(config.files.length > 0 ? withoutGaps(config.quotaCap) : state.cap), ...given };
  const isKnown = JSON.stringify([cap, given]) === JSON.stringify([state.cap, state.givenCaps]);
  return isKnown ? [] : [{ type: "quota", cap, given }];
}

/** For a nested command, whose flags bind it in addition to the session's caps. */
export function nestedCapFacts(owner: string, flags: GivenCaps = {}): Fact[] {
  const cap = withoutGaps(flags);
  return Object.keys(cap).length > 0 ? [{ type: "command-quota", owner, cap }] : [];
}

/** For a session that continues `old` with a fresh budget: the old flags hold, unless they were given anew. */
export function carriedCapFacts(old: SessionSpend, state: SessionSpend): Fact[] {
  const given = { ...old.givenCaps, ...state.givenCaps };
  return Object.keys(given).length > 0 ? [{ type: "quota", cap: { ...state.cap, ...given }, given }] : [];
}

function withoutGaps<Caps extends object>(caps: Caps): Partial<Caps> {
  return Object.fromEntries(Object.entries(caps).filter(([, value]) => value !== undefined)) as Partial<Caps>;
}
