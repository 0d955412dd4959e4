import { Keeper, type Sharing } from "./keeper";
import { unlessExhausted } from "./native";
import { atMost } from "./wait";

const EXIT_WAIT_MS = 1000;
const RESERVE_LIFE_MS = 1000;

/** Hands out keepers. Each serves one tree in its life, so a signal to a recorded keeper can reach no later tree. */
export class KeeperPool {
  readonly #dismissed = new Set<Keeper>();
  #reserve?: Keeper;
  #reserveExpiry?: NodeJS.Timeout;
  #acquired = 0;

  acquire(sharing?: Sharing): Keeper {
    this.#acquired++;
    if (this.#reserve?.exit.isOpen) this.#dismissReserve();
    const reserve = this.#reserve;
    if (!reserve || sharing) return new Keeper(sharing);
    this.#reserve = undefined;
    reserve.keepEventLoopAlive(true);
    return reserve;
  }

  /**
   * Starts the next tree's keeper early, because that takes as long as a short command. Call it while a command runs.
   * It waits for the second tree, since most commands have only one.
   */
  startReserve(): void {
    if (this.#reserve || this.#acquired < 2) return;
    this.#reserve = unlessExhausted(() => new Keeper());
    this.#reserve?.keepEventLoopAlive(false);
    this.#reserveExpiry ??= setTimeout(() => this.#dismissReserve(), RESERVE_LIFE_MS).unref();
    this.#reserveExpiry.refresh();
  }

  /** A keeper that still holds survivors stays with them, and goes on trying, after oma has exited. */
  release(keeper: Keeper, isEmpty: boolean): void {
    keeper.close();
    if (!isEmpty) return;
    this.#dismissed.add(keeper);
    void keeper.exit.opened.then(() => this.#dismissed.delete(keeper));
  }

  /** Resolves once the keepers of empty trees have exited. */
  async drain(): Promise<void> {
    clearTimeout(this.#reserveExpiry);
    this.#dismissReserve();
    const leaving = [...this.#dismissed];
    for (const keeper of leaving) keeper.wake();
    await atMost(EXIT_WAIT_MS, Promise.all(leaving.map((keeper) => keeper.exit.opened)));
  }

  #dismissReserve(): void {
    if (this.#reserve) this.release(this.#reserve, true);
    this.#reserve = undefined;
  }
}
