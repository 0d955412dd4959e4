// The records of supervised process trees, and what they add up to.
import * as v from "valibot";
import type { Identity } from "../process/native";
import { type EventIn, event, identity, maybe, number, stopReason, text, texts } from "./shapes";
import type { Usage } from "./usage";

const processes = v.array(v.object({ ...identity.entries, command: text }));
const step = v.picklist(["git", "setup", "agent", "command", "verify"]);

export type StepKind = v.InferOutput<typeof step>;

export const TREE_EVENTS = {
  start: event("start", {
    tree: text,
    owner: text,
    task: maybe(text),
    attempt: maybe(number),
    step,
    vendor: maybe(text),
    keeper: identity,
    graceMs: number,
    spare: maybe(texts),
    log: maybe(text),
    /** The marker of the remote job in which the step runs. It has no processes here, and its `keeper` is no keeper. */
    remote: maybe(text),
  }),
  leader: event("leader", { tree: text, process: identity }),
  exit: event("exit", { tree: text }),
  end: event("end", {
    tree: text,
    exitCode: maybe(number),
    stop: maybe(stopReason),
    cpuMs: maybe(number),
    peakBytes: maybe(number),
    leftovers: maybe(processes),
    spared: maybe(processes),
    survivors: maybe(processes),
  }),
};

export interface TreeRecord {
  start: v.InferOutput<typeof TREE_EVENTS.start>;
  leader?: Identity;
  usage?: Usage;
  /** When a setup command exited and left its servers running. */
  exitedAt?: number;
  end?: v.InferOutput<typeof TREE_EVENTS.end>;
}

export interface SessionTrees {
  trees: Map<string, TreeRecord>;
  /** The trees that are not confirmed empty. */
  openTrees: Set<TreeRecord>;
}

export function applyToTrees(state: SessionTrees, event: EventIn<typeof TREE_EVENTS>): void {
  if (event.type === "start") {
    const tree = { start: event };
    state.trees.set(event.tree, tree);
    if (event.remote === undefined) state.openTrees.add(tree);
    return;
  }
  const tree = state.trees.get(event.tree);
  if (!tree) return;
  if (event.type === "leader") tree.leader = event.process;
  if (event.type === "exit") tree.exitedAt = event.at;
  if (event.type === "end") {
    // Both its owner and a cleanup may end a tree: the first says when, the last who survived.
    tree.end = { ...event, ...tree.end, survivors: event.survivors };
    if (!event.survivors) state.openTrees.delete(tree);
  }
}
