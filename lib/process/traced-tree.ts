import { isAlive, selfAndAncestors } from "./identity";
import { type Identity, type Member, native, type Trace } from "./native";
import { adoptsOrphans, killOrphans, listOrphans, reapOrphans } from "./orphans";
import { moment, scanSince } from "./scans";
import type { Stoppable } from "./stop";
import { nextTurn, pollUntil } from "./wait";

/** Trees whose keepers were killed together share their orphans, and each of those is to get one TERM. */
const askedToEnd = new Set<string>();

/** A tree reached by identity alone: another command's, or one whose keeper is gone. */
export class TracedTree implements Stoppable {
  readonly #trace: Trace;
  readonly #isOurs: boolean;
  #untouchable?: Set<number>;
  #knownAt: number;
  #emptyLooks = 0;

  /** `knownAt` is when `trace` was known: no earlier scan will do. */
  constructor(trace: Trace, { isOurs, knownAt = moment() }: { isOurs: boolean; knownAt?: number }) {
    this.#trace = trace;
    this.#isOurs = isOurs;
    this.#knownAt = knownAt;
  }

  /** Without this process and its ancestors, which are never signalled. */
  members(): Member[] {
    const scanId = scanSince(this.#knownAt);
    const known = [...this.#trace.known, ...(this.#isAdopted() ? listOrphans(scanId) : [])];
    const members = native().listTree({ ...this.#trace, known }, scanId);
    this.#knownAt = moment();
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
      const key = `${member.pid} ${member.start}`;
      if (member.nested || askedToEnd.has(key)) continue;
      askedToEnd.add(key);
      native().signal(member, member.keeper ? "end-tree" : "terminate");
    }
  }

  kill(): number {
    const members = this.members();
    const reached = members.filter((member) => !member.spared && native().signal(member, "kill") === "sent");
    if (this.#keeperServes()) native().signal(this.#trace.keeper, "wake");
    else if (this.#isAdopted()) killOrphans(members.filter((member) => member.spared));
    return reached.length;
  }

  /** It lets other trees have their turn between any two looks, so that those that stop together share their scans. */
  async emptyWithin(ms: number): Promise<boolean> {
    await nextTurn();
    const isEmpty = await pollUntil(() => this.#isConfirmedEmpty(), ms);
    if (!isEmpty) await nextTurn();
    return isEmpty;
  }

  remaining(): Identity[] {
    const members = this.unspared();
    return members.length === 0 && this.#keeperServes() ? [this.#trace.keeper] : members;
  }

  /**
   * A search is no snapshot: it misses the child of a process that forks and exits meanwhile. A second one makes that
   * unlikely, and the heir of the orphans gets to see every such exit.
   */
  #isConfirmedEmpty(): boolean {
    const looksEmpty = !this.#keeperServes() && this.unspared().length === 0;
    const hasSeenExit = this.#isAdopted() && reapOrphans();
    this.#emptyLooks = looksEmpty && !hasSeenExit ? this.#emptyLooks + 1 : 0;
    return this.#emptyLooks > 1;
  }

  #isAdopted(): boolean {
    return adoptsOrphans() && this.#isOurs && !isAlive(this.#trace.keeper);
  }

  #keeperServes(): boolean {
    return isAlive(this.#trace.keeper) && !this.#isUntouchable(this.#trace.keeper.pid);
  }

  #isUntouchable(pid: number): boolean {
    this.#untouchable ??= selfAndAncestors();
    return this.#untouchable.has(pid);
  }
}
