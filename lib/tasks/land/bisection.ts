// Which branches to try together. Pure: the caller merges, checks and moves the target.

export type Trial =
  | "landed"
  | "failed"
  /** The target has moved or an item has dropped out, so nothing that is known of the batch still holds. */
  | "outdated";

export interface Lander<Item> {
  /** Checks the batch on top of all that has landed, and lands it if it passes. */
  tryToLand(batch: Item[]): Promise<Trial>;
  /** The latest trial that failed was of all that has landed plus this one item. */
  reject(culprit: Item): Promise<void>;
}

/**
 * Tries all items as one batch. If that fails, it halves the batch until one item is to blame, and goes on with the
 * rest. One culprit among n items costs at most log2(n) + 2 trials.
 */
export async function landInBatches<Item>(items: Item[], lander: Lander<Item>): Promise<void> {
  let waiting = items;
  /** So many of the first waiting items are known to fail together. */
  let suspects = 0;
  let culprits = 0;
  while (waiting[0] !== undefined) {
    if (suspects === 1) {
      await lander.reject(waiting[0]);
      [waiting, suspects, culprits] = [waiting.slice(1), 0, culprits + 1];
      continue;
    }
    // Batches shrink as culprits turn up, so that many bad items do not cost a whole bisection each.
    const size = suspects > 0 ? Math.floor(suspects / 2) : Math.ceil(waiting.length / Math.max(1, culprits));
    const trial = await lander.tryToLand(waiting.slice(0, size));
    if (trial === "landed") [waiting, suspects] = [waiting.slice(size), Math.max(0, suspects - size)];
    else suspects = trial === "failed" ? size : 0;
  }
}
