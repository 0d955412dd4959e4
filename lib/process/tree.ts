import { EXIT } from "../errors";
import type { Keeper } from "./keeper";
import { type Load, measureLoad } from "./load";
import { type Identity, type Member, type Trace, unlessExhausted } from "./native";
import { encodeRequest, encodeStart, type Launch, type Report, type TreeSignal } from "./protocol";
import type { Stoppable } from "./stop";
import { TracedTree } from "./traced-tree";
import { atMost, Latch } from "./wait";

const LOG_PATIENCE_MS = 500;

export interface TreeListener {
  onStart(leader: Identity): void;
  /** The keeper drops the middle of a followed log once this has settled. */
  onFullLog(): Promise<void>;
  onLogFailure(message: string): void;
}

export interface Ending {
  exitCode: number;
  /** Set if a signal killed the command. */
  signal?: number;
  /** Why the command did not start, or why its exit code is unknown. */
  error?: string;
  /** It had been asked to stop by then. */
  wasStopped: boolean;
}

/** A command that this process started, and all that the command starts. */
export class Tree implements Stoppable {
  /** Opens when the command itself is over, whatever it left behind. */
  readonly exit = new Latch();
  /** Opens when the keeper has asked the tree to end. */
  readonly stopping = new Latch();
  /** Opens when the tree is empty, or the keeper is gone. */
  readonly emptiedOrLost = new Latch();
  /** Opens when all output is in the logs, or the keeper is gone. */
  readonly logged = new Latch();
  ending?: Ending;
  /** Set once the keeper has confirmed that nothing is left. */
  totals?: { cpuMs: number; peakBytes: number };
  readonly #keeper: Keeper;
  readonly #trace: Trace;
  readonly #traced: TracedTree;
  readonly #listener: TreeListener;
  readonly #started = new Latch();
  #leftSpared = false;
  #termIsOwed = false;

  constructor(keeper: Keeper, launch: Launch, listener: TreeListener) {
    this.#keeper = keeper;
    this.#trace = { keeper: keeper.identity, known: [], marker: launch.marker, spare: launch.spare };
    this.#traced = new TracedTree(this.#trace, { isOurs: true });
    this.#listener = listener;
    keeper.listener = (report) => this.#hear(report);
    if (keeper.exit.isOpen) this.#hear(undefined);
    else keeper.send(encodeStart(launch));
  }

  get hasStarted(): boolean {
    return this.#started.isOpen;
  }

  get #hasLostKeeper(): boolean {
    return this.emptiedOrLost.isOpen && !this.totals;
  }

  /** As far as they can be seen: no proof that the tree is empty. */
  members(): Member[] {
    return this.totals ? [] : (unlessExhausted(() => this.#traced.members()) ?? []);
  }

  /** What was let go; ask once the tree is empty. */
  spared(): Member[] {
    // Without the keeper's last report, only a look can tell.
    if (this.totals ? !this.#leftSpared : this.#trace.spare.length === 0) return [];
    const list = (): Member[] =>
      (unlessExhausted(() => new TracedTree(this.#trace, { isOurs: false }).members()) ?? []).filter(
        ({ spared }) => spared,
      );
    // The keeper is exiting meanwhile, and a process that changes its parent can slip through one listing.
    const found = list();
    return found.length > 0 ? found : list();
  }

  /** It costs a walk of the tree, so ask seldom. */
  load(): Load {
    return measureLoad(this.members(), this.#trace.leader);
  }

  /** Passes a signal on, which is no stop. */
  signal({ number, to }: TreeSignal): void {
    void this.#started.opened.then(() => this.#keeper.send(encodeRequest(["signal", number, to])));
  }

  /** Makes a stop begin with this signal in place of TERM. */
  stopWith({ number, to }: TreeSignal): void {
    this.#keeper.send(encodeRequest(["stop-with", number, to]));
  }

  /** After a stop, a follower's backlog may not hold things up: the hang-up lets the keeper go on without it. */
  async hurryLogs(): Promise<void> {
    await atMost(LOG_PATIENCE_MS, this.logged.opened);
    if (this.logged.isOpen) return;
    this.#keeper.dismiss();
    await atMost(LOG_PATIENCE_MS, this.logged.opened);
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
      if (this.#termIsOwed && !this.stopping.isOpen) this.#traced.terminate();
      this.#termIsOwed = false;
      return this.#traced.emptyWithin(ms);
    }
    if (!this.totals) await atMost(ms, this.emptiedOrLost.opened);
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
        this.#started.open();
        this.#listener.onStart(report.leader);
        break;
      case "stopping":
        this.stopping.open();
        break;
      case "exited":
        this.#end({ exitCode: report.exitCode, signal: report.signal });
        break;
      case "failed":
        this.#end({ exitCode: report.exitCode, error: report.message });
        this.#hear({ type: "empty", cpuMs: 0, peakBytes: 0, leftSpared: false });
        this.logged.open();
        break;
      case "full": {
        const drop = (): void => this.#keeper.send(encodeRequest(["drop", report.stream]));
        this.#listener.onFullLog().then(drop, drop);
        break;
      }
      case "unlogged":
        this.#listener.onLogFailure(report.message);
        break;
      case "empty":
        this.totals = { cpuMs: report.cpuMs, peakBytes: report.peakBytes };
        this.#leftSpared = report.leftSpared;
        this.emptiedOrLost.open();
        break;
      case "logged":
        this.logged.open();
        break;
      default:
        this.#end({ exitCode: EXIT.error, error: "its keeper process was killed" });
        this.emptiedOrLost.open();
        this.logged.open();
    }
  }

  #end(ending: Omit<Ending, "wasStopped">): void {
    this.ending ??= { ...ending, wasStopped: this.stopping.isOpen };
    this.exit.open();
  }
}
