// Whether work may start. Pure: callers hold the journals' locks.
import type { JournalEvent } from "../journal/events";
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

export function refuseAgent(state: SessionState, vendor: string | undefined): Stop | undefined {
  return reached("spawn_count", state.spawns, state.cap.spawnCount) ?? usageCapReached(state, vendor);
}

export function interruptAgent(state: SessionState, vendor: string): Stop | undefined {
  return state.cap.interrupt ? usageCapReached(state, vendor) : undefined;
}

function usageCapReached({ cap, usage, tokensByVendor }: SessionState, vendor = ""): Stop | undefined {
  const vendorCap = Object.entries(cap.perVendor ?? {}).find(([name]) => name === vendor.toLowerCase())?.[1];
  return (
    reached("tokens", usage.tokens, cap.tokens) ??
    reached("cost_usd", Number(usage.costUsd.toFixed(9)), cap.costUsd) ??
    reached(`per_vendor.${vendor}`, tokensByVendor.get(vendor) ?? 0, vendorCap)
  );
}

function reached(key: string, used: number, cap = Infinity): Stop | undefined {
  return used >= cap ? { reason: "quota", detail: `quota_cap.${key} is reached: ${used} of ${cap}` } : undefined;
}
