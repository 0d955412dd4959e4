// The records of caps, of what agents have used and of vendors' usage limits, and what they add up to.
import * as v from "valibot";
import { type EventIn, event, maybe, number, SKIPPABLE, text, texts, time } from "./shapes";
import type { TreeRecord } from "./trees";
import { addUsage, NO_USAGE, type Usage, usage } from "./usage";

const givenCaps = v.object({ tokens: maybe(number), costUsd: maybe(number) });

const quotaCap = v.object({
  ...givenCaps.entries,
  spawnCount: maybe(number),
  perVendor: maybe(v.record(text, number)),
  usagePercent: maybe(number),
  interrupt: maybe(v.boolean()),
});

export const SPEND_EVENTS = {
  /** `given` is the part of `cap` that came from a command line. */
  quota: event("quota", { cap: quotaCap, given: maybe(givenCaps) }),
  /** A nested command's own caps, which bind only that command and the commands inside it. */
  "command-quota": event("command-quota", { owner: text, cap: givenCaps }),
  capped: event("capped", { detail: text }),
  spawn: event("spawn", {}),
  /** `under` names the nested commands against whose own caps the usage counts. */
  usage: event("usage", { task: maybe(text), vendor: text, usage, under: maybe(texts) }),
  /** Says what the task's usage leaves out. */
  uncounted: event("uncounted", { ...SKIPPABLE, task: text, detail: text }),
  /** A run that was started with the model `asked`, or with none, turned out to use models that have no price. */
  unpriced: event("unpriced", { ...SKIPPABLE, vendor: text, asked: maybe(text), models: texts }),
  conversation: event("conversation", { task: text, vendor: text, id: text, charged: maybe(usage) }),
  /** The vendor has refused to serve, or has reached the share of its window that `usage_percent` allows. */
  limit: event("limit", { vendor: text, cause: v.picklist(["refused", "share"]), detail: text, resetsAt: maybe(time) }),
  /** A usage limit ended this attempt, which is therefore not counted. */
  refund: event("refund", { task: text, attempt: number }),
  wait: event("wait", { ...SKIPPABLE, task: text, until: time, reason: text }),
};

/** Caps from the command line, in place of the config's. */
export type GivenCaps = v.InferOutput<typeof givenCaps>;
export type UsageLimit = v.InferOutput<typeof SPEND_EVENTS.limit>;

/** Caps, and what has been counted against them. */
export interface Allowance {
  cap: v.InferOutput<typeof quotaCap>;
  spawns: number;
  usage: Usage;
  tokensByVendor: Map<string, number>;
}

export interface SessionSpend extends Allowance {
  givenCaps: GivenCaps;
  /** The cap that has refused or stopped an agent. */
  capped?: string;
  /** By owner. */
  commandAllowances: Map<string, Allowance>;
  /** The latest, by vendor. */
  usageLimits: Map<string, UsageLimit>;
  /** The latest, by vendor. */
  unpricedRuns: Map<string, v.InferOutput<typeof SPEND_EVENTS.unpriced>>;
}

export interface TaskSpend {
  trees: TreeRecord[];
  attempts: number;
  /** When the task was last given new words or settings, so that what its agent did before is not its work. */
  amendedAt?: number;
  conversation?: Conversation;
  usage: Usage;
  uncounted?: string[];
  /** The latest, which may be over. */
  wait?: v.InferOutput<typeof SPEND_EVENTS.wait>;
}

export interface Conversation {
  vendor: string;
  id: string;
  charged: Usage;
}

export function nothingSpent(): SessionSpend {
  return {
    ...freshAllowance({}),
    givenCaps: {},
    commandAllowances: new Map(),
    usageLimits: new Map(),
    unpricedRuns: new Map(),
  };
}

export function applyToSpend(
  state: SessionSpend,
  task: TaskSpend | undefined,
  event: EventIn<typeof SPEND_EVENTS>,
): void {
  switch (event.type) {
    case "quota":
      state.cap = event.cap;
      state.givenCaps = event.given ?? {};
      state.capped = undefined;
      break;
    case "command-quota":
      state.commandAllowances.set(event.owner, freshAllowance(event.cap));
      break;
    case "capped":
      state.capped ??= event.detail;
      break;
    case "spawn":
      state.spawns++;
      break;
    case "usage":
      chargeSession(state, event);
      break;
    case "unpriced":
      state.unpricedRuns.set(event.vendor, event);
      break;
    case "limit":
      state.usageLimits.set(event.vendor, event);
      break;
  }
  if (task) applyToTask(task, event);
}

function applyToTask(task: TaskSpend, event: EventIn<typeof SPEND_EVENTS>): void {
  switch (event.type) {
    case "usage":
      chargeTask(task, event.usage);
      break;
    case "uncounted":
      task.uncounted = [...new Set([...(task.uncounted ?? []), event.detail])];
      break;
    case "conversation":
      task.conversation = { vendor: event.vendor, id: event.id, charged: event.charged ?? NO_USAGE };
      break;
    case "refund":
      task.attempts = event.attempt - 1;
      break;
    case "wait":
      task.wait = event;
      break;
  }
}

function freshAllowance(cap: Allowance["cap"]): Allowance {
  return { cap, spawns: 0, usage: NO_USAGE, tokensByVendor: new Map() };
}

function chargeSession(
  state: SessionSpend,
  { vendor, usage, under = [] }: v.InferOutput<typeof SPEND_EVENTS.usage>,
): void {
  for (const allowance of [state, ...under.flatMap((owner) => state.commandAllowances.get(owner) ?? [])]) {
    allowance.usage = addUsage(allowance.usage, usage);
    allowance.tokensByVendor.set(vendor, (allowance.tokensByVendor.get(vendor) ?? 0) + usage.tokens);
  }
}

function chargeTask(task: TaskSpend, usage: Usage): void {
  const tree = task.trees.findLast(({ start }) => start.step === "agent");
  task.usage = addUsage(task.usage, usage);
  if (task.conversation) task.conversation.charged = addUsage(task.conversation.charged, usage);
  if (tree) tree.usage = addUsage(tree.usage ?? NO_USAGE, usage);
}
