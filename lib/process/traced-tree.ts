import { isAlive, ownIdentity, selfAndAncestors } from "./identity";
import { type Identity, type Member, native, type Trace } from "./native";
import { ownChildren } from "./own-children";
import type { Stoppable } from "./stop";
import { pollUntil } from "./wait";

let adoptsOrphans = false;

/** Lets this process trace even what has cleared its environment, should a keeper be killed. Not for a library's host. */
export function adoptOrphans(): void {
  adoptsOrphans = native().adoptOrphans();
}

/** A tree reached by identity alone: another command's, or one whose keeper is gone. */
export class TracedTree implements Stoppable {
  readonly #trace: Trace;
  readonly #isOurs: boolean;
  #untouchable?: Set<number>;

  constructor(trace: Trace, { isOurs }: { isOurs: boolean }) {
    this.#trace = trace;
    this.#isOurs = isOurs;
  }

  /** Without this process and its ancestors, which are never signalled. */
  members(): Member[] {
    const orphans = this.#isAdopted() ? adoptedOrphans() : [];
    const members = native().listTree({ ...this.#trace, known: [...this.#trace.known, ...orphans] });
    // Remembered, because a parent's death may cut the only link to a child.
    this.#trace.known = members;
    return members.filter(({ pid }) => !this.#isUntouchable(pid));
  }

  unspared(): Member[] {
    return this.members().filter((member) => !member.spared);
  }

  terminate(): void {
    if (this.#keeperServes() && native().signal(this.#trace.keeper, "end-tree") === "sent") return;
    for (const member of this.unspared()) {
      if (!member.nested) native().signal(member, member.keeper ? "end-tree" : "terminate");
    }
  }

  kill(): number {
    const members = this.members();
    const reached = members.filter((member) => !member.spared && native().signal(member, "kill") === "sent");
    const spared = members.filter((member) => member.spared).map(({ pid }) => pid);
    if (this.#keeperServes()) native().signal(this.#trace.keeper, "wake");
    else if (this.#isAdopted()) native().killOrphans([...ownChildren], spared);
    return reached.length;
  }

  emptyWithin(ms: number): Promise<boolean> {
    return pollUntil(() => !this.#keeperServes() && this.unspared().length === 0 && this.#hasMissedNothing(), ms);
  }

  remaining(): Identity[] {
    const members = this.unspared();
    return members.length === 0 && this.#keeperServes() ? [this.#trace.keeper] : members;
  }

  /**
   * A search is no snapshot: it misses the child of a process that forks and exits meanwhile. A second one makes that
   * unlikely, and the heir of the orphans gets to see every such exit.
   */
  #hasMissedNothing(): boolean {
    return this.unspared().length === 0 && (!this.#isAdopted() || native().reapOrphans([...ownChildren]) === 0);
  }

  #isAdopted(): boolean {
    return adoptsOrphans && this.#isOurs && !isAlive(this.#trace.keeper);
  }

  #keeperServes(): boolean {
    return isAlive(this.#trace.keeper) && !this.#isUntouchable(this.#trace.keeper.pid);
  }

  #isUntouchable(pid: number): boolean {
    this.#untouchable ??= selfAndAncestors();
    return this.#untouchable.has(pid);
  }
}

function adoptedOrphans(): Member[] {
  const descendants = native().listTree({ keeper: ownIdentity(), known: [], marker: "", spare: [] });
  return descendants.filter(({ pid, parent }) => parent === process.pid && !ownChildren.has(pid));
}
