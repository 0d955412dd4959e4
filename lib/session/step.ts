import { formatDeadline } from "../config/time";
import { EXIT, errorMessage, exitCodeOfError } from "../errors";
import { randomId } from "../journal/names";
import { exitCodeOf, type Stop } from "../journal/stops";
import type { StepKind } from "../journal/trees";
import type { Command } from "../process/command";
import type { Variables } from "../process/environment";
import { type NamedProcess, nameProcess } from "../process/identity";
import type { Keeper, Sharing } from "../process/keeper";
import { measureMemory } from "../process/memory";
import { resolveCommand } from "../process/program";
import type { Stdio } from "../process/protocol";
import { stopTree } from "../process/stop";
import { restoreTerminal, saveTerminal } from "../process/terminal";
import { Tree } from "../process/tree";
import { nextTurn } from "../process/wait";
import { onHeartbeat } from "./heartbeat";
import { createLogFile, nameInSession } from "./logs";
import type { Scope } from "./scope";
import type { Session } from "./session";

/** Lets the tail of a pipeline, such as `> >(tee log)`, finish by itself. */
const SETTLE_MS = 50;
const MAX_NAMED_PROCESSES = 100;

export interface StepRequest {
  kind: StepKind;
  task?: string;
  attempt?: number;
  /** Set for an agent. */
  vendor?: string;
  command: Command;
  cwd: string;
  env?: Variables;
  stdio: Stdio;
  sharing?: Sharing;
  /** The step's own: the memory cap ends it. */
  scope: Scope;
  maxGraceMs?: number;
  maxMemoryMb?: number;
  /** Resolves when the work is done, even if the command does not exit. */
  done?: Promise<void>;
}

export interface StepResult {
  /** False if it was refused, or could not be run. */
  started: boolean;
  exitCode: number;
  /** Why it was refused or cut short. */
  stop?: Stop;
  /** Why it could not be run, or its exit code is unknown. */
  error?: string;
  /** It was still running when `done` resolved. */
  overstayed?: boolean;
  survivors: NamedProcess[];
}

const NOTHING_RAN = { started: false, survivors: [] };

/** Admits a command, runs it, and returns when its whole tree is gone. Only what `setup` leaves lives on. */
export async function runStep(session: Session, request: StepRequest): Promise<StepResult> {
  const step = new Step(session, request);
  try {
    const refusal = await step.start();
    if (refusal) return { ...NOTHING_RAN, exitCode: exitCodeOf(refusal), stop: refusal };
  } catch (error) {
    return { ...NOTHING_RAN, exitCode: exitCodeOfError(error), error: errorMessage(error) };
  }
  return step.supervise();
}

class Step {
  readonly #marker = randomId();
  readonly #graceMs: number;
  #keeper!: Keeper;
  #tree!: Tree;
  #sampledPeak = 0;

  constructor(
    readonly session: Session,
    readonly request: StepRequest,
  ) {
    this.#graceMs = Math.min(session.trees.graceMs, request.maxGraceMs ?? Infinity);
  }

  async start(): Promise<Stop | undefined> {
    const { session, request } = this;
    const { scope, cwd, stdio, sharing } = request;
    const { environment, spare } = session.trees;
    if (scope.check()) return scope.stop;
    // Only a PATH matters elsewhere; a Windows shim may read any variable.
    const envMatters = request.env?.PATH !== undefined || process.platform === "win32";
    const variables = envMatters ? { ...environment.variables, ...request.env } : environment.variables;
    const invocation = resolveCommand(request.command, cwd, variables);

    for (const path of [stdio.stdout, stdio.stderr])
      if (path && nameInSession(session.folder, path)) createLogFile(path, "", "a");
    this.#keeper = session.trees.keepers.acquire(sharing);
    let admitted = false;
    try {
      const refusal = await this.#admit();
      if (refusal) return refusal;
      if (scope.stop) {
        session.ledger.record({ type: "end", tree: this.#marker, stop: scope.stop.reason });
        return scope.stop;
      }
      admitted = true;
    } finally {
      if (!admitted) session.trees.keepers.release(this.#keeper, true);
    }

    if (sharing?.terminal) saveTerminal();
    const launch = {
      ...invocation,
      cwd,
      stdio,
      spare,
      environment: environment.block({
        ...request.env,
        ...invocation.variables,
        ...sessionVariables(session, scope, this.#marker),
      }),
      marker: this.#marker,
      deadline: this.#keepersDeadline(),
      graceMs: this.#graceMs,
    };
    this.#tree = new Tree(this.#keeper, launch, (process) => {
      session.ledger.record({ type: "leader", tree: this.#marker, process });
    });
    return undefined;
  }

  async supervise(): Promise<StepResult> {
    const { session, request } = this;
    const tree = this.#tree;
    const stopWatching = this.#watch();
    await request.scope.until(request.done ? Promise.race([tree.exit.opened, request.done]) : tree.exit.opened);
    stopWatching();

    const stop = await this.#findStop();
    const overstayed = !stop && !tree.ending;
    if (request.kind === "setup" && !stop && tree.ending?.exitCode === 0 && !tree.totals) {
      session.ledger.record({ type: "exit", tree: this.#marker });
      session.trees.lingering.push(this.#linger());
      return { ...NOTHING_RAN, started: true, exitCode: 0 };
    }
    const leftovers = tree.totals || stop || overstayed ? [] : await this.#findLeftovers();
    const survivors = await this.#stopAndRecord(stop, leftovers);
    const { exitCode = EXIT.error, error } = tree.ending ?? {};
    if (request.sharing?.terminal && (stop || exitCode > 128 || exitCode < 0 || error)) restoreTerminal();
    return {
      started: tree.hasStarted,
      exitCode: stop ? exitCodeOf(stop) : exitCode,
      stop,
      error,
      overstayed,
      survivors,
    };
  }

  #admit(): Promise<Stop | undefined> {
    const { session } = this;
    const { kind: step, task, attempt, vendor, scope, stdio } = this.request;
    const { spare } = session.trees;
    return session.admit({
      scope,
      agent: vendor === undefined ? undefined : { vendor },
      facts: () => [
        {
          type: "start",
          tree: this.#marker,
          owner: session.ownerId,
          task,
          attempt,
          step,
          vendor,
          keeper: this.#keeper.identity,
          graceMs: this.#graceMs,
          spare: spare.length > 0 ? spare : undefined,
          log: nameInSession(session.folder, stdio.stdout),
        },
      ],
    });
  }

  /** What a setup leaves running may outlive its task, and a keeper's deadline cannot be moved later. */
  #keepersDeadline(): number {
    const { session, request } = this;
    return session.clock.toUptime((request.kind === "setup" ? session : request).scope.deadline);
  }

  #watch(): () => void {
    // Only the session's deadline ever moves.
    let deadline = this.session.scope.deadline;
    return onHeartbeat(() => {
      if (this.session.scope.deadline < deadline) {
        deadline = this.session.scope.deadline;
        this.#tree.moveDeadline(this.#keepersDeadline());
      }
      this.#keeper.wake();
      if (!this.#tree.ending) this.#enforceMemoryCap();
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
    // Ctrl-C reaches the command and oma together, and oma's handler runs later in this turn.
    if (sharing?.terminal) await nextTurn();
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

  async #linger(): Promise<void> {
    const { scope } = this.session;
    const stopWatching = this.#watch();
    await scope.until(this.#tree.lastReport.opened);
    stopWatching();
    await this.#stopAndRecord(undefined, []);
  }

  async #stopAndRecord(stop: Stop | undefined, leftovers: NamedProcess[]): Promise<NamedProcess[]> {
    const { session } = this;
    const tree = this.#tree;
    const survivors = tree.totals
      ? []
      : await stopTree(tree, { ms: this.#graceMs, isCutShort: () => session.trees.skipsGrace });
    const spared = tree.spared().slice(0, MAX_NAMED_PROCESSES).map(nameProcess);
    session.trees.survivors.push(...survivors);
    session.ledger.record({
      type: "end",
      tree: this.#marker,
      exitCode: tree.ending?.exitCode,
      stop: stop?.reason,
      cpuMs: tree.totals?.cpuMs,
      peakBytes: Math.max(tree.totals?.peakBytes ?? 0, this.#sampledPeak),
      leftovers: unlessEmpty(leftovers),
      spared: unlessEmpty(spared),
      survivors: unlessEmpty(survivors),
    });
    session.trees.keepers.release(this.#keeper, survivors.length === 0);
    return survivors;
  }
}

/** What a tree gets on top of this command's environment. */
function sessionVariables({ id, journal, trees }: Session, scope: Scope, marker: string): Variables {
  const markers = trees.environment.variables.OMA_EXECUTION_OWNER;
  return {
    OMA_EXECUTION_DEADLINE: formatDeadline(scope.deadline),
    OMA_EXECUTION_ID: id,
    OMA_EXECUTION_STATE: journal.path,
    OMA_EXECUTION_OWNER: markers ? `${markers},${marker}` : marker,
  };
}

function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}
