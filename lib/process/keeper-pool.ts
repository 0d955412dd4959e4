import { Keeper, type Sharing } from "./keeper";
import { atMost } from "./wait";

const EXIT_WAIT_MS = 1000;

/** Hands out keepers. Each serves one tree in its life, so a signal to a recorded keeper can reach no later tree. */
export class KeeperPool {
  readonly #dismissed = new Set<Keeper>();

  acquire(sharing?: Sharing): Keeper {
    return new Keeper(sharing);
  }

  /** A keeper that still holds survivors stays with them, and goes on trying, after oma has exited. */
  release(keeper: Keeper, isEmpty: boolean): void {
    keeper.listener = undefined;
    keeper.keepEventLoopAlive(false);
    keeper.dismiss();
    if (!isEmpty) return;
    this.#dismissed.add(keeper);
    void keeper.exit.opened.then(() => this.#dismissed.delete(keeper));
  }

  /** Resolves once the keepers of empty trees have exited. */
  async drain(): Promise<void> {
    const leaving = [...this.#dismissed];
    for (const keeper of leaving) keeper.wake();
    await atMost(EXIT_WAIT_MS, Promise.all(leaving.map((keeper) => keeper.exit.opened)));
  }
}
