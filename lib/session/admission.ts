// Whether work may start. Pure: callers hold the journals' locks.
import type { JournalEvent } from "../journal/events";
import type { Allowance } from "../journal/spend";
import type { SessionState } from "../journal/state";
import { SESSION_CANCELLED, type Stop, TIMEOUT } from "../journal/stops";

/** Why a session takes no more work. It need not have been recorded: a deadline passes with nobody watching. */
export function closure(state: SessionState, now: number): Stop | undefined {
  if (state.stop) return state.stop.reason === "timeout" ? TIMEOUT : SESSION_CANCELLED;
  return state.deadline && now >= state.deadline.time ? TIMEOUT : undefined;
}

/** What closes a session now. If its deadline has passed, that came first. */
export function recordsOfClosing(state: SessionState, at: number): JournalEvent[] {
  return state.stop ? [] : [{ type: "stop", at, reason: closure(state, at) ? "timeout" : "cancelled" }];
}

export function refuseAgent(allowance: Allowance, vendor: string | undefined): Stop | undefined {
  const spawns = { key: "spawn_count", used: allowance.spawns, cap: allowance.cap.spawnCount };
  return firstReached([spawns, costGauge(allowance), ...tokenGauges(allowance, vendor)]);
}

export function interruptAgent(allowance: Allowance, vendor: string): Stop | undefined {
  return firstReached(interruptingGauges(allowance, vendor));
}

/** From 0 to 1: how full the fullest cap is that would stop a running agent. */
export function shareUsed(allowance: Allowance, vendor: string): number {
  const shares = interruptingGauges(allowance, vendor).map(({ used, cap = Infinity }) =>
    used >= cap ? 1 : used / cap,
  );
  return Math.max(0, ...shares);
}

interface Gauge {
  key: string;
  used: number;
  cap?: number;
}

/** Unless `interrupt` says otherwise, a dollar cap stops running agents and a token cap lets them finish. */
function interruptingGauges(allowance: Allowance, vendor: string): Gauge[] {
  const { interrupt } = allowance.cap;
  return [...(interrupt === false ? [] : [costGauge(allowance)]), ...(interrupt ? tokenGauges(allowance, vendor) : [])];
}

function costGauge({ cap, usage }: Allowance): Gauge {
  return { key: "cost_usd", used: usage.costUsd, cap: cap.costUsd };
}

function tokenGauges({ cap, usage, tokensByVendor }: Allowance, vendor = ""): Gauge[] {
  const vendorCap = Object.entries(cap.perVendor ?? {}).find(([name]) => name === vendor.toLowerCase())?.[1];
  return [
    { key: "tokens", used: usage.tokens, cap: cap.tokens },
    { key: `per_vendor.${vendor}`, used: tokensByVendor.get(vendor) ?? 0, cap: vendorCap },
  ];
}

function firstReached(gauges: Gauge[]): Stop | undefined {
  const full = gauges.find(({ used, cap = Infinity }) => used >= cap);
  if (!full) return undefined;
  return {
    reason: "quota",
    detail: `quota_cap.${full.key} is reached: ${Number(full.used.toFixed(6))} of ${full.cap}`,
  };
}
