import { rmSync } from "node:fs";
import { basename } from "node:path";
import type { ConfiguredSite } from "../config/call-site";
import { errorMessage } from "../errors";
import type { Fact, JournalEvent } from "../journal/events";
import type { Journal } from "../journal/journal";
import { isOnFinish } from "../journal/on-finish";
import type { SessionState } from "../journal/state";
import { SESSION_CANCELLED, type Stop, TIMEOUT } from "../journal/stops";
import { closure } from "./admission";
import type { Clock } from "./clock";
import { onHeartbeat } from "./heartbeat";
import { Ledger } from "./ledger";
import type { Presence } from "./presence";
import { Quotas } from "./quotas";
import { alertKeepers } from "./recorded-tree";
import { Scope } from "./scope";
import { TaskCancels } from "./task-cancels";
import type { Trees } from "./trees";

/** What `openSession` has settled. */
interface Entry {
  site: ConfiguredSite;
  journal: Journal;
  ancestors: Journal[];
  presence: Presence;
  clock: Clock;
  trees: Trees;
  /** Infinite if there is none. */
  deadline: number;
  isNested: boolean;
  isDisposable: boolean;
}

export interface Admission {
  scope: Scope;
  /** Set for an agent, which counts against the quota. */
  agent?: { vendor?: string };
  /** Runs under the lock, and gives what to record. It may throw to refuse. */
  facts(state: SessionState): Fact[];
}

/** One command's part in a session: whether it may start work, and when it must stop. */
export class Session {
  readonly id: string;
  readonly ownerId: string;
  readonly folder: string;
  readonly state: SessionState;
  readonly site: ConfiguredSite;
  readonly isNested: boolean;
  readonly clock: Clock;
  readonly journal: Journal;
  readonly ledger: Ledger;
  readonly quotas: Quotas;
  readonly trees: Trees;
  readonly taskCancels: TaskCancels;
  /** All of this command's work. */
  readonly scope: Scope;
  /** Set where this session works for one on another machine, which admits every step first. */
  approve?: (admission: Admission) => Promise<Stop | undefined>;
  readonly #entry: Entry;
  readonly #stopPolling: () => void;
  #deadline: number;

  constructor(entry: Entry) {
    const { journal, clock } = entry;
    this.#entry = entry;
    this.#deadline = entry.deadline;
    this.id = basename(journal.folder);
    this.ownerId = entry.presence.id;
    this.folder = journal.folder;
    this.state = journal.state;
    this.site = entry.site;
    this.isNested = entry.isNested;
    this.clock = clock;
    this.journal = journal;
    this.trees = entry.trees;
    this.ledger = new Ledger(journal, entry.ancestors, clock);
    this.quotas = new Quotas(this.ledger, this.ownerId, this.trees.environment.variables.OMA_EXECUTION_OWNER);
    this.taskCancels = new TaskCancels(this.ledger, this.state);
    this.#stopPolling = onHeartbeat(() => this.#beat());
    this.scope = new Scope(clock, [{ time: () => this.#deadline, stop: TIMEOUT }]);
    this.#obeyJournals();
    // The first listener, so that admission is closed before any tree is signalled.
    this.scope.onStop(() => this.#recordClosure());
  }

  /** Catches up with other commands and with the clock. Returns this command's stop, if any. */
  poll(): Stop | undefined {
    return this.#catchUp();
  }

  /** Read, check and append, as one step for all commands in the session. Returns why it was refused, if it was. */
  async admit(admission: Admission): Promise<Stop | undefined> {
    const { scope, agent, facts } = admission;
    const disapproval = this.approve && (await this.approve(admission));
    if (disapproval) return disapproval;
    const decide = (append: (own: JournalEvent[], everywhere: JournalEvent[]) => void): Stop | undefined => {
      this.#catchUp(this.journal);
      // Whoever approves has judged the caps, and may by now have counted this very agent against them.
      const refusal = scope.check() ?? (agent && !this.approve ? this.quotas.findRefusal(agent.vendor) : undefined);
      if (refusal) return refusal;
      const at = this.clock.now();
      append(
        facts(this.state).map((fact) => ({ ...fact, at })),
        agent ? [{ type: "spawn", at }] : [],
      );
      // A cancel marks and then reads, and this writes and then looks, so one of the two sees the other.
      this.journal.readCancelMark();
      this.#obeyJournals();
      return undefined;
    };
    const decision = await this.ledger.transact(agent ? "all" : "own", decide, () => scope.check() !== undefined);
    return decision ? decision.result : scope.stop;
  }

  /** Closes the session, for every command in it. */
  cancel(): void {
    this.poll();
    if (!closure(this.state, this.clock.now())) this.#closeForAll("cancelled");
    this.scope.end(SESSION_CANCELLED);
  }

  /** Stops this command's work only. An enclosing oma also sends signals, so its reason is looked for first. */
  interrupt(detail: string, exitCode?: number): void {
    this.poll();
    this.scope.end({ reason: "interrupted", detail, exitCode });
  }

  /** Ends what `setup` has left running. */
  async stopLingering(): Promise<void> {
    this.scope.end({ reason: "interrupted", detail: "the command has ended" });
    await Promise.all(this.trees.lingering);
  }

  /** Call it once no step is running. */
  async leave(exitCode?: number): Promise<void> {
    const { presence, isDisposable } = this.#entry;
    await this.stopLingering();
    this.#stopPolling();
    this.scope.dispose();
    const keepersGone = this.trees.keepers.drain();
    this.ledger.record({ type: "leave", owner: this.ownerId, exitCode });
    await this.ledger.flush();
    this.ledger.close({ sync: !isDisposable });
    presence.end();
    // The retries are for Windows, where a virus scanner may hold a file for a moment.
    const removal = { recursive: true, force: true, maxRetries: 5 };
    if (isDisposable && !holdsAnythingToKeep(this.state)) rmSync(this.folder, removal);
    await keepersGone;
  }

  /** Taking a journal's lock reads it, so `upToDate` need not be read again. */
  #catchUp(upToDate?: Journal): Stop | undefined {
    try {
      this.ledger.refresh(upToDate);
    } catch (error) {
      this.#obeyJournals();
      this.scope.end({ reason: "error", detail: errorMessage(error) });
    }
    return this.#obeyJournals();
  }

  #beat(): void {
    this.poll();
    if (this.ledger.failure) void this.ledger.flush();
  }

  #obeyJournals(): Stop | undefined {
    for (const state of this.ledger.states) {
      this.#deadline = Math.min(this.#deadline, state.deadline?.time ?? Infinity);
      const stop = state.stop && closure(state, this.clock.now());
      if (stop) this.scope.end(stop);
      if (state.needsUpgrade) this.scope.end({ reason: "error", detail: state.needsUpgrade });
    }
    this.taskCancels.obeyJournal();
    return this.scope.check();
  }

  /** Recorded, so that a clock set back cannot reopen the session. A child session closes with its parent. */
  #recordClosure(): void {
    this.ledger.hurry();
    if (this.state.stop) return;
    const { parent } = this.state.header ?? {};
    const binding = this.ledger.journals.filter((journal) => journal === this.journal || journal.folder === parent);
    const stop = binding.map(({ state }) => closure(state, this.clock.now())).find(Boolean);
    if (stop?.reason === "timeout" || stop?.reason === "cancelled") this.#closeForAll(stop.reason);
  }

  #closeForAll(reason: "timeout" | "cancelled"): void {
    try {
      if (reason === "cancelled") this.journal.markCancelled();
    } catch {
      // The record below meets the same fault, and reports it.
    }
    this.ledger.record({ type: "stop", reason });
    // Not within this call, which may have come from under the lock.
    queueMicrotask(() => void this.ledger.flush());
    // Another command of the session may be frozen. A nested command leaves that to the one that encloses it.
    if (!this.isNested) alertKeepers(this.state, (tree) => tree.start.owner !== this.ownerId && !isOnFinish(tree));
  }
}

/** Survivors' records, or the results of agents that a nested command ran here. */
function holdsAnythingToKeep({ openTrees, tasks }: SessionState): boolean {
  return openTrees.size > 0 || [...tasks.values()].some(({ spec }) => spec.agent !== undefined || spec.isolated);
}
