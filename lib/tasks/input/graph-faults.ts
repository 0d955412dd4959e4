import { didYouMean } from "../../config/spelling";
import { faultInName } from "../../journal/names";
import { findCycle, type Node } from "./graph";

const MAX_CYCLE_SHOWN = 20;

export interface GraphFault {
  index: number;
  key: "id" | "needs";
  cause: string;
}

export function findGraphFault(tasks: readonly Node[], isInSession?: (id: string) => boolean): GraphFault | undefined {
  // Ids name files, and some file systems ignore case.
  const folded = new Set<string>();
  for (const [index, { id }] of tasks.entries()) {
    const cause = faultInName(id) ?? (folded.has(id.toLowerCase()) ? `the id "${id}" is used twice` : undefined);
    if (cause) return { index, key: "id", cause };
    folded.add(id.toLowerCase());
  }

  const ids = new Set(tasks.map(({ id }) => id));
  for (const [index, { needs }] of tasks.entries()) {
    const unknown = needs?.find((need) => !ids.has(need) && !isInSession?.(need));
    if (unknown !== undefined)
      return { index, key: "needs", cause: `no task "${unknown}"${didYouMean(unknown, [...ids])}` };
  }

  const cycle = findCycle(tasks);
  if (!cycle) return undefined;
  const shown = cycle.length > MAX_CYCLE_SHOWN ? [...cycle.slice(0, MAX_CYCLE_SHOWN), "…"] : cycle;
  return { index: tasks.findIndex(({ id }) => id === cycle[0]), key: "needs", cause: `a cycle: ${shown.join(" > ")}` };
}
