import { EXIT } from "../errors";
import type { Keeper } from "./keeper";
import { type Identity, type Member, type Trace, unlessExhausted } from "./native";
import { encodeRequest, encodeStart, type Launch, type Report } from "./protocol";
import type { Stoppable } from "./stop";
import { TracedTree } from "./traced-tree";
import { atMost, Latch } from "./wait";

export interface Ending {
  exitCode: number;
  /** Why the command did not start, or why its exit code is unknown. */
  error?: string;
  /** It had been asked to stop by then. */
  wasStopped: boolean;
}

/** A command that this process started, and all that the command starts. */
export class Tree implements Stoppable {
  /** Opens when the command itself is over, whatever it left behind. */
  readonly exit = new Latch();
  /** Opens when the tree is empty, or the keeper is gone. */
  readonly lastReport = new Latch();
  ending?: Ending;
  /** Set once the keeper has confirmed that nothing is left. */
  totals?: { cpuMs: number; peakBytes: number };
  readonly #keeper: Keeper;
  readonly #trace: Trace;
  readonly #traced: TracedTree;
  readonly #onStart: (leader: Identity) => void;
  #keeperSentTerm = false;
  #termIsOwed = false;

  constructor(keeper: Keeper, launch: Launch, onStart: (leader: Identity) => void) {
    this.#keeper = keeper;
    this.#trace = { keeper: keeper.identity, known: [], marker: launch.marker, spare: launch.spare };
    this.#traced = new TracedTree(this.#trace, { isOurs: true });
    this.#onStart = onStart;
    keeper.listener = (report) => this.#hear(report);
    if (keeper.exit.isOpen) this.#hear(undefined);
    else keeper.send(encodeStart(launch));
  }

  get hasStarted(): boolean {
    return this.#trace.leader !== undefined;
  }

  get #hasLostKeeper(): boolean {
    return this.lastReport.isOpen && !this.totals;
  }

  /** As far as they can be seen: no proof that the tree is empty. */
  members(): Member[] {
    return this.totals ? [] : (unlessExhausted(() => this.#traced.members()) ?? []);
  }

  /** What was let go; ask once the tree is empty. */
  spared(): Member[] {
    if (this.#trace.spare.length === 0 || this.#keeper.takesCommands) return [];
    const left = unlessExhausted(() => new TracedTree(this.#trace, { isOurs: false }).members()) ?? [];
    return left.filter(({ spared }) => spared);
  }

  moveDeadline(deadline: number): void {
    this.#keeper.send(encodeRequest(["deadline", deadline]));
  }

  terminate(): void {
    this.#termIsOwed = true;
    this.#keeper.send(encodeRequest(["terminate"]));
  }

  kill(): number {
    this.#keeper.send(encodeRequest(["kill"]));
    // By identity as well, in case something in the tree keeps stopping the keeper.
    return this.totals ? 0 : (unlessExhausted(() => this.#traced.kill()) ?? 0);
  }

  async emptyWithin(ms: number): Promise<boolean> {
    if (this.#hasLostKeeper) {
      if (this.#termIsOwed && !this.#keeperSentTerm) this.#traced.terminate();
      this.#termIsOwed = false;
      return this.#traced.emptyWithin(ms);
    }
    if (!this.totals) await atMost(ms, this.lastReport.opened);
    if (!this.totals) this.#keeper.wake();
    return this.totals !== undefined;
  }

  remaining(): Identity[] {
    return this.#traced.remaining();
  }

  #hear(report: Report | undefined): void {
    switch (report?.type) {
      case "started":
        this.#trace.leader = report.leader;
        this.#onStart(report.leader);
        break;
      case "stopping":
        this.#keeperSentTerm = true;
        break;
      case "exited":
        this.#end(report.exitCode);
        break;
      case "failed":
        this.#end(report.exitCode, report.message);
        this.#hear({ type: "empty", cpuMs: 0, peakBytes: 0 });
        break;
      case "empty":
        this.totals = { cpuMs: report.cpuMs, peakBytes: report.peakBytes };
        this.lastReport.open();
        break;
      default:
        this.#end(EXIT.error, "its keeper process was killed");
        this.lastReport.open();
    }
  }

  #end(exitCode: number, error?: string): void {
    this.ending ??= { exitCode, error, wasStopped: this.#keeperSentTerm };
    this.exit.open();
  }
}
