// Trees that another command started, known only from the journal.

import type { JournalEvent } from "../journal/events";
import type { StopReason } from "../journal/shapes";
import type { SessionState } from "../journal/state";
import type { TreeRecord } from "../journal/trees";
import { type NamedProcess, nameProcess, type Reach, reachOf } from "../process/identity";
import { native, unlessExhausted } from "../process/native";
import { stopTree } from "../process/stop";
import { TracedTree } from "../process/traced-tree";
import { nextTurn } from "../process/wait";
import { findEnding } from "./endings";

export function reachOfTree(state: SessionState, { start }: TreeRecord): Reach {
  const join = state.owners.get(start.owner)?.join;
  const reach = join ? reachOf(join.host, start.keeper) : "elsewhere";
  // A sandbox's PID namespace ends with the tree that made it.
  const enclosing = state.trees.get(join?.within ?? "")?.end;
  return reach === "elsewhere" && enclosing && !enclosing.survivors && !enclosing.spared ? "ended" : reach;
}

/** Only for a tree whose reach is `here`. */
export function traceOf({ start, leader, end }: TreeRecord, knownAt?: number): TracedTree {
  const trace = {
    keeper: start.keeper,
    leader,
    known: end?.survivors ?? [],
    marker: start.tree,
    spare: start.spare ?? [],
  };
  return new TracedTree(trace, { isOurs: false, knownAt });
}

/** What is running, or cannot be confirmed gone. */
export function remainsOf(state: SessionState, tree: TreeRecord, knownAt?: number): NamedProcess[] {
  const reach = reachOfTree(state, tree);
  if (reach === "here") return traceOf(tree, knownAt).unspared().map(nameProcess);
  const host = state.owners.get(tree.start.owner)?.join.host;
  const command = `(out of reach: ${host?.name}, ${host?.pidNamespace || "another boot"})`;
  return reach === "ended" ? [] : [{ ...(tree.leader ?? tree.start.keeper), command }];
}

/** Stops a tree by identity. The record has the command's exit code, and no `stop` if the command had ended by itself. */
export async function endRecordedTree(
  { folder, state }: { folder: string; state: SessionState },
  tree: TreeRecord,
  stop?: StopReason,
): Promise<Extract<JournalEvent, { type: "end" }>> {
  const { tree: marker, graceMs } = tree.start;
  const traced = reachOfTree(state, tree) === "here" ? traceOf(tree) : undefined;
  await nextTurn(); // by when the trees that stop with this one are known too, and can share a scan
  const survivors = traced ? await stopTree(traced, { ms: graceMs }) : remainsOf(state, tree);
  const ending = findEnding(folder, state, marker);
  const stopOfCommand = ending?.wasStopped ? (stop ?? "interrupted") : undefined;
  return {
    type: "end",
    at: Date.now(),
    tree: marker,
    exitCode: ending?.exitCode,
    stop: ending ? stopOfCommand : stop,
    survivors: survivors.length ? survivors : undefined,
  };
}

/** Asks the keepers of open trees to stop them, and does not wait: a keeper sees TERM, grace and KILL through alone. */
export function alertKeepers(state: SessionState, isTarget: (tree: TreeRecord) => boolean): void {
  for (const tree of state.openTrees) {
    if (!isTarget(tree)) continue;
    unlessExhausted(() => reachOfTree(state, tree) === "here" && native().signal(tree.start.keeper, "end-tree"));
  }
}
