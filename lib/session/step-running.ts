import { EXIT } from "../errors";
import { exitCodeOf, type Stop } from "../journal/stops";
import { type NamedProcess, nameProcess } from "../process/identity";
import type { Keeper } from "../process/keeper";
import { measureMemory } from "../process/memory";
import type { Launch } from "../process/protocol";
import { stopTree } from "../process/stop";
import { restoreTerminal, saveTerminal } from "../process/terminal";
import { Tree } from "../process/tree";
import { nextTurn } from "../process/wait";
import { onHeartbeat } from "./heartbeat";
import type { Scope } from "./scope";
import type { Session } from "./session";
import { keepersDeadline } from "./step-launch";
import type { StepRequest, StepResult } from "./step-request";

/** Lets the tail of a pipeline, such as `> >(tee log)`, finish by itself. */
const SETTLE_MS = 50;
/** A keeper that somebody has stopped is continued within a second. Doing so is most of what an idle step costs. */
const BEATS_PER_WAKING = 4;
const MAX_NAMED_PROCESSES = 100;

/** A step that has been admitted, from its launch to the record of its end. */
export class RunningStep {
  readonly #tree: Tree;
  #sampledPeak = 0;
  #logFailure?: Stop;

  constructor(
    readonly session: Session,
    readonly request: StepRequest,
    readonly keeper: Keeper,
    readonly launch: Launch,
  ) {
    if (request.sharing?.terminal) saveTerminal();
    this.#tree = new Tree(keeper, launch, {
      onStart: (process) => session.ledger.record({ type: "leader", tree: launch.marker, process }),
      onFullLog: async () => request.catchUp?.(),
      // An agent whose stream is lost could spend unseen.
      onLogFailure: (message) => {
        this.#logFailure = { reason: "error", detail: `its output cannot be logged: ${message}` };
        request.scope.end(this.#logFailure);
      },
    });
    request.onLaunch?.(this.#tree);
  }

  async supervise(): Promise<StepResult> {
    const { session, request } = this;
    const tree = this.#tree;
    const stopWatching = this.#watch();
    await request.scope.until(request.done ? Promise.race([tree.exit.opened, request.done]) : tree.exit.opened);

    const earlyStop = await this.#findStop();
    const overstayed = !earlyStop && !tree.ending;
    if (request.kind === "setup" && !earlyStop && tree.ending?.exitCode === 0 && !tree.totals) {
      session.ledger.record({ type: "exit", tree: this.launch.marker });
      const scope = session.scope.child();
      const gone = this.#linger(scope).finally(stopWatching);
      session.trees.lingering.push(gone);
      request.onLinger?.(() => {
        scope.end({ reason: "cancelled", detail: "it is no longer needed" });
        return gone;
      });
      return { started: true, exitCode: 0, survivors: [] };
    }
    const leftovers = tree.totals || earlyStop || overstayed ? [] : await this.#findLeftovers();
    const survivors = await this.#stopAndRecord(request.scope, earlyStop, leftovers).finally(stopWatching);
    const stop = earlyStop ?? this.#logFailure;
    const { exitCode = EXIT.error, error } = tree.ending ?? {};
    if (request.sharing?.terminal && (stop || exitCode > 128 || exitCode < 0 || error)) restoreTerminal();
    const started = tree.hasStarted;
    return { started, exitCode: stop ? exitCodeOf(stop) : exitCode, stop, error, overstayed, survivors };
  }

  #watch(): () => void {
    const { session, request } = this;
    // Only the session's deadline ever moves.
    let deadline = session.scope.deadline;
    let beats = 0;
    return onHeartbeat(() => {
      if (session.scope.deadline < deadline) {
        deadline = session.scope.deadline;
        this.#tree.moveDeadline(keepersDeadline(session, request));
      }
      if (++beats % BEATS_PER_WAKING === 0) this.keeper.wake();
      if (!this.#tree.ending && !request.scope.stop) this.#enforceMemoryCap();
    });
  }

  #enforceMemoryCap(): void {
    const { maxMemoryMb, scope } = this.request;
    if (maxMemoryMb === undefined) return;
    const limit = maxMemoryMb * 2 ** 20;
    const bytes = measureMemory(this.#tree.members(), limit);
    this.#sampledPeak = Math.max(this.#sampledPeak, bytes);
    if (bytes <= limit) return;
    scope.end({ reason: "memory", detail: `used ${Math.ceil(bytes / 2 ** 20)} MB; max_memory_mb is ${maxMemoryMb}` });
  }

  /** Nothing if the command ended by itself. */
  async #findStop(): Promise<Stop | undefined> {
    const { ending } = this.#tree;
    const { scope, sharing } = this.request;
    if (!ending) return scope.stop;
    // Ctrl-C reaches the command and oma together, but Node may run oma's handler only after its next wait for input.
    if (sharing?.terminal) await nextTurn().then(nextTurn);
    if (ending.exitCode === 0 && !ending.wasStopped) return undefined;
    // A nested oma, or the keeper, may have acted on a stop that this process has not seen yet.
    this.session.poll();
    if (scope.check() || !ending.wasStopped) return scope.stop;
    return { reason: "interrupted", detail: "it was stopped from outside" };
  }

  async #findLeftovers(): Promise<NamedProcess[]> {
    if (await this.#tree.emptyWithin(SETTLE_MS)) return [];
    const members = this.#tree.members().filter(({ spared, keeper }) => !spared && !keeper);
    return members.slice(0, MAX_NAMED_PROCESSES).map(nameProcess);
  }

  async #linger(scope: Scope): Promise<void> {
    await scope.until(this.#tree.emptiedOrLost.opened);
    await this.#stopAndRecord(scope, undefined, []);
    scope.dispose();
  }

  async #stopAndRecord(scope: Scope, stop: Stop | undefined, leftovers: NamedProcess[]): Promise<NamedProcess[]> {
    const { trees, ledger } = this.session;
    const tree = this.#tree;
    const isCutShort = (): boolean => trees.skipsGrace || this.request.forfeitsGrace?.() === true;
    const grace = { ms: this.launch.graceMs, isCutShort };
    const survivors = tree.totals ? [] : await stopTree(tree, grace);
    if (tree.totals && !tree.logged.isOpen) {
      await scope.until(tree.logged.opened);
      await tree.hurryLogs();
    }
    trees.survivors.push(...survivors);
    ledger.record({
      type: "end",
      tree: this.launch.marker,
      exitCode: tree.ending?.exitCode,
      stop: (stop ?? this.#logFailure)?.reason,
      cpuMs: tree.totals?.cpuMs,
      peakBytes: Math.max(tree.totals?.peakBytes ?? 0, this.#sampledPeak),
      leftovers: unlessEmpty(leftovers),
      spared: unlessEmpty(tree.spared().slice(0, MAX_NAMED_PROCESSES).map(nameProcess)),
      survivors: unlessEmpty(survivors),
    });
    trees.keepers.release(this.keeper, survivors.length === 0);
    return survivors;
  }
}

function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}
