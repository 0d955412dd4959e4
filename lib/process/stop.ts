import { type NamedProcess, nameProcess } from "./identity";
import type { Identity } from "./native";
import { uptimeMs } from "./wait";

export interface Stoppable {
  /** TERM and CONT, once to each process. */
  terminate(): void;
  /** One round of KILL. Returns how many processes it reached. */
  kill(): number;
  emptyWithin(ms: number): Promise<boolean>;
  /** Whatever is not confirmed gone. */
  remaining(): Identity[];
}

export interface Grace {
  ms: number;
  /** Asked while waiting. */
  isCutShort?: () => boolean;
}

const ROUND_MS = 25;
/** What neither dies nor dwindles for this long is a survivor. */
const KILL_PATIENCE_MS = 2000;
const KILL_LIMIT_MS = 30_000;

/** The one way in which a tree is stopped. Returns the survivors. */
export async function stopTree(tree: Stoppable, grace: Grace): Promise<NamedProcess[]> {
  tree.terminate();
  if ((await waitOutGrace(tree, grace)) || (await killUntilEmpty(tree))) return [];
  return tree.remaining().map(nameProcess);
}

async function waitOutGrace(tree: Stoppable, grace: Grace): Promise<boolean> {
  const end = uptimeMs() + grace.ms;
  for (let left = grace.ms; left > 0 && !grace.isCutShort?.(); left = end - uptimeMs()) {
    if (await tree.emptyWithin(Math.min(left, ROUND_MS))) return true;
  }
  return false;
}

async function killUntilEmpty(tree: Stoppable): Promise<boolean> {
  const limit = uptimeMs() + KILL_LIMIT_MS;
  let giveUpAt = limit;
  let previous: number | undefined;
  do {
    const reached = tree.kill();
    if (reached !== previous) giveUpAt = Math.min(limit, uptimeMs() + KILL_PATIENCE_MS);
    previous = reached;
    if (await tree.emptyWithin(ROUND_MS)) return true;
  } while (uptimeMs() < giveUpAt);
  return false;
}
