// The records of caps, and of what agents have used, and what they add up to.
import * as v from "valibot";
import { type EventIn, event, maybe, number, text } from "./shapes";
import type { TreeRecord } from "./trees";
import { addUsage, NO_USAGE, type Usage } from "./usage";

const usage = v.object({ tokens: number, costUsd: number });

const quotaCap = v.object({
  spawnCount: maybe(number),
  tokens: maybe(number),
  costUsd: maybe(number),
  perVendor: maybe(v.record(text, number)),
  interrupt: maybe(v.boolean()),
});

export const SPEND_EVENTS = {
  quota: event("quota", { cap: quotaCap }),
  capped: event("capped", { detail: text }),
  spawn: event("spawn", {}),
  usage: event("usage", { task: maybe(text), vendor: text, usage }),
  conversation: event("conversation", { task: text, vendor: text, id: text, charged: maybe(usage) }),
};

export interface SessionSpend {
  cap: v.InferOutput<typeof quotaCap>;
  /** The cap that has refused or stopped an agent. */
  capped?: string;
  spawns: number;
  usage: Usage;
  tokensByVendor: Map<string, number>;
}

export interface TaskSpend {
  trees: TreeRecord[];
  conversation?: Conversation;
  usage: Usage;
}

export interface Conversation {
  vendor: string;
  id: string;
  charged: Usage;
}

export function nothingSpent(): SessionSpend {
  return { cap: {}, spawns: 0, usage: NO_USAGE, tokensByVendor: new Map() };
}

export function applyToSpend(
  state: SessionSpend,
  task: TaskSpend | undefined,
  event: EventIn<typeof SPEND_EVENTS>,
): void {
  switch (event.type) {
    case "quota":
      state.cap = event.cap;
      state.capped = undefined;
      break;
    case "capped":
      state.capped ??= event.detail;
      break;
    case "spawn":
      state.spawns++;
      break;
    case "usage":
      state.usage = addUsage(state.usage, event.usage);
      state.tokensByVendor.set(event.vendor, (state.tokensByVendor.get(event.vendor) ?? 0) + event.usage.tokens);
      if (task) charge(task, event.usage);
      break;
    case "conversation":
      if (task) task.conversation = { vendor: event.vendor, id: event.id, charged: event.charged ?? NO_USAGE };
      break;
  }
}

function charge(task: TaskSpend, usage: Usage): void {
  const tree = task.trees.at(-1);
  task.usage = addUsage(task.usage, usage);
  if (task.conversation) task.conversation.charged = addUsage(task.conversation.charged, usage);
  if (tree) tree.usage = addUsage(tree.usage ?? NO_USAGE, usage);
}
