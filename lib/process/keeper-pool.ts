import { Keeper, type Sharing } from "./keeper";
import { atMost, uptimeMs } from "./wait";

/**
 * A keeper is used again only after a tree shorter than this, where its start-up would count. Another command leaves
 * a healthy owner this long to act before it signals a recorded keeper, so it never reaches a later tree.
 */
export const KEEPER_REUSE_MS = 1000;

const EXIT_WAIT_MS = 1000;
/** So that one burst does not leave a long-lived host with a crowd of them. */
const MAX_IDLE = 16;

/** Lends out keepers, one per tree at a time. */
export class KeeperPool {
  readonly #idle: Keeper[] = [];
  readonly #reusableUntil = new Map<Keeper, number>();
  readonly #dismissed = new Set<Keeper>();

  acquire(sharing?: Sharing): Keeper {
    if (sharing) return new Keeper(sharing);
    let keeper = this.#idle.pop();
    while (keeper && !keeper.takesCommands) keeper = this.#idle.pop();
    keeper ??= new Keeper();
    keeper.keepEventLoopAlive(true);
    this.#reusableUntil.set(keeper, uptimeMs() + KEEPER_REUSE_MS);
    return keeper;
  }

  /** A keeper that still holds survivors stays with them, and goes on trying, after oma has exited. */
  release(keeper: Keeper, isEmpty: boolean): void {
    const reusable = uptimeMs() < (this.#reusableUntil.get(keeper) ?? 0);
    this.#reusableUntil.delete(keeper);
    keeper.listener = undefined;
    keeper.keepEventLoopAlive(false);
    if (!isEmpty) keeper.dismiss();
    else if (reusable && this.#idle.length < MAX_IDLE) this.#idle.push(keeper);
    else this.#dismiss(keeper);
  }

  /** Resolves once the idle keepers have exited. */
  async drain(): Promise<void> {
    for (const keeper of this.#idle.splice(0)) this.#dismiss(keeper);
    const leaving = [...this.#dismissed];
    for (const keeper of leaving) keeper.wake();
    await atMost(EXIT_WAIT_MS, Promise.all(leaving.map((keeper) => keeper.exit.opened)));
  }

  #dismiss(keeper: Keeper): void {
    keeper.dismiss();
    this.#dismissed.add(keeper);
    void keeper.exit.opened.then(() => this.#dismissed.delete(keeper));
  }
}
