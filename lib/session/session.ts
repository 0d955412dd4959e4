import { rmSync } from "node:fs";
import { basename } from "node:path";
import { formatDeadline } from "../config/time";
import { errorCode, errorMessage } from "../errors";
import type { Journal } from "../journal/journal";
import { whileLocked } from "../journal/lock";
import { Recorder } from "../journal/recorder";
import type { JournalRecord } from "../journal/records";
import type { SessionState } from "../journal/state";
import { SESSION_CANCELLED, type Stop, TASK_CANCELLED, TIMEOUT } from "../journal/stops";
import type { Usage } from "../journal/usage";
import type { Environment, Variables } from "../process/environment";
import type { NamedProcess } from "../process/identity";
import { KeeperPool } from "../process/keeper-pool";
import { closure, interruptAgent, refuseAgent } from "./admission";
import type { Clock } from "./clock";
import type { Resolution } from "./deadline";
import { onHeartbeat } from "./heartbeat";
import type { Ancestors, Inheritance } from "./lineage";
import type { Presence } from "./owner";
import { Scope } from "./scope";

/** A deletion that is still under way can undo a try. */
const CREATION_TRIES = 4;

/** An event without its time. */
export type Fact = JournalRecord extends infer Event
  ? Event extends JournalRecord
    ? Omit<Event, "at">
    : never
  : never;

interface SessionParts {
  journal: Journal;
  presence: Presence;
  ancestors: Ancestors;
  clock: Clock;
  environment: Environment;
  inheritance: Inheritance;
  resolution: Resolution;
  disposable: boolean;
  graceMs: number;
  spare: string[];
}

export interface Admission {
  scope: Scope;
  /** Set for an agent, which counts against the quota. */
  agent?: { vendor?: string };
  /** Runs under the lock, and gives what to record. It may throw to refuse. */
  facts(state: SessionState): Fact[];
}

/** One command's part in a session. */
export class Session {
  readonly id: string;
  /** All of this command's work. */
  readonly scope: Scope;
  readonly keepers = new KeeperPool();
  readonly survivors: NamedProcess[] = [];
  /** Stops for what `setup` has left running. */
  readonly lingering: Promise<unknown>[] = [];
  skipsGrace = false;
  readonly #recorder: Recorder;
  /** Its own first, then its ancestors'. */
  readonly #recorders: Recorder[];
  readonly #taskScopes = new Map<Scope, string>();
  readonly #stopPolling: () => void;
  #deadline: number;

  constructor(readonly parts: SessionParts) {
    const { journal, presence, ancestors, clock } = parts;
    this.id = basename(journal.folder);
    this.#deadline = parts.resolution.deadline?.time ?? Infinity;
    this.#recorder = new Recorder(journal);
    this.#recorders = [this.#recorder, ...ancestors.journals.map((ancestor) => new Recorder(ancestor))];
    journal.onReplaced = () => presence.renew();
    this.#stopPolling = onHeartbeat(() => this.poll());
    this.scope = new Scope(clock, { time: () => this.#deadline, stop: TIMEOUT });
    this.#obeyJournals();
    // The first listener, so that admission is closed before any tree is signalled.
    this.scope.onStop(() => this.#recordClosure());
  }

  get state(): SessionState {
    return this.parts.journal.state;
  }

  get folder(): string {
    return this.parts.journal.folder;
  }

  get ownerId(): string {
    return this.parts.presence.id;
  }

  get isNested(): boolean {
    return this.parts.inheritance.parentFolder !== undefined;
  }

  /** Why part of what happened is missing from the journal. */
  get recordingFailure(): string | undefined {
    return this.#recorder.failure;
  }

  now(): number {
    return this.parts.clock.now();
  }

  /** Catches up with other commands and with the clock. Returns this command's stop, if any. */
  poll(): Stop | undefined {
    try {
      for (const { journal } of this.#recorders) journal.refresh();
    } catch (error) {
      this.scope.end({ reason: "error", detail: errorMessage(error) });
    }
    this.#recorder.syncIfStopped();
    return this.#obeyJournals();
  }

  /** How the journal names a file: from the session's folder. Nothing for one that lies elsewhere. */
  nameOfFile(path: string | undefined): string | undefined {
    return path?.startsWith(this.folder) ? path.slice(this.folder.length + 1) : undefined;
  }

  /** Makes a file among the logs, whose folder an agent's `git clean` may have just deleted. */
  createFile<Result>(create: () => Result): Result {
    for (let tries = 1; ; tries++) {
      try {
        if (tries > 1) {
          this.poll();
          this.parts.journal.restoreLogFolder();
        }
        return create();
      } catch (error) {
        if (errorCode(error) !== "ENOENT" || tries === CREATION_TRIES) throw error;
      }
    }
  }

  /** Closes the session, for every command in it. */
  cancel(): void {
    this.poll();
    if (!closure(this.state, this.now())) this.record({ type: "stop", reason: "cancelled" });
    void this.#recorder.flush();
    this.scope.end(SESSION_CANCELLED);
  }

  /** Stops this command's work only. An enclosing oma also sends signals, so its reason is looked for first. */
  interrupt(detail: string, exitCode?: number): void {
    this.poll();
    this.scope.end({ reason: "interrupted", detail, exitCode });
  }

  /** Stops a task that is under way in this process, even if that cannot be recorded. */
  cancelTask(id: string): void {
    this.record({ type: "cancel", task: id });
    void this.flush();
    for (const [scope, bound] of this.#taskScopes) if (bound === id) scope.end(TASK_CANCELLED);
  }

  /** Makes `oma agent cancel SESSION TASK` stop `scope`. Returns how to undo that. */
  bindTask(id: string, scope: Scope): () => void {
    this.#taskScopes.set(scope, id);
    if (this.state.tasks.get(id)?.cancelRequested) scope.end(TASK_CANCELLED);
    return () => this.#taskScopes.delete(scope);
  }

  record(fact: Fact): void {
    this.#recorder.record({ ...fact, at: this.now() });
  }

  flush(): Promise<void> {
    return this.#recorder.flush();
  }

  /** Usage counts up, to every enclosing session. */
  recordUsage(task: string, vendor: string, usage: Usage): void {
    for (const recorder of this.#recorders) {
      const own = recorder === this.#recorder;
      recorder.record({ type: "usage", at: this.now(), task: own ? task : undefined, vendor, usage });
      void recorder.flush();
    }
  }

  /** The cap that admits no new agent of this vendor. */
  capToRefuse(vendor: string | undefined): Stop | undefined {
    return this.#findCap((state) => refuseAgent(state, vendor));
  }

  /** Whether usage must be known as soon as it is reported. */
  get hasLiveCap(): boolean {
    return this.#recorders.some(({ journal }) => journal.state.cap.interrupt);
  }

  /** The cap that stops a running agent of this vendor. */
  capToInterrupt(vendor: string): Stop | undefined {
    return this.#findCap((state) => interruptAgent(state, vendor));
  }

  /** Read, check and append, as one step for all commands in the session. Returns why it was refused, if it was. */
  async admit({ scope, agent, facts }: Admission): Promise<Stop | undefined> {
    const locked = agent ? this.#recorders.filter(({ journal }) => journal.access !== "read") : [this.#recorder];
    const decide = (): Stop | undefined => {
      for (const { journal } of this.#recorders.slice(1)) journal.refresh();
      this.#obeyJournals();
      if (scope.check()) return scope.stop;
      const cap = agent && this.capToRefuse(agent.vendor);
      if (cap) return cap;

      const at = this.now();
      const spawn: JournalRecord[] = agent ? [{ type: "spawn", at }] : [];
      const events = facts(this.state).map((fact) => ({ ...fact, at }));
      // An owner that `facts` found dead may have written its last records without waiting for the lock.
      if (this.state.owners.size > 1 && this.parts.journal.readLatecomers()) return decide();
      this.#recorder.append([...events, ...spawn]);
      for (const ancestor of locked.slice(1)) ancestor.append(spawn);
      // A stop that did not wait for the lock may have landed just before.
      this.#obeyJournals();
      return undefined;
    };
    const journals = locked.map(({ journal }) => journal);
    const decision = await whileLocked(journals, decide, () => scope.check() !== undefined);
    return decision ? decision.result : scope.stop;
  }

  /** What a tree gets on top of this process's environment. */
  variablesFor(scope: Scope, marker: string): Variables {
    const { markers } = this.parts.inheritance;
    return {
      OMA_EXECUTION_DEADLINE: formatDeadline(scope.deadline),
      OMA_EXECUTION_ID: this.id,
      OMA_EXECUTION_STATE: this.parts.journal.path,
      OMA_EXECUTION_OWNER: markers ? `${markers},${marker}` : marker,
    };
  }

  /** Ends what `setup` has left running. */
  async stopLingering(): Promise<void> {
    this.scope.end({ reason: "interrupted", detail: "the command has ended" });
    await Promise.all(this.lingering);
  }

  /** Call it once no step is running. */
  async close(exitCode?: number): Promise<void> {
    const { journal, presence, ancestors, disposable } = this.parts;
    await this.stopLingering();
    this.#stopPolling();
    this.scope.dispose();
    const keepersGone = this.keepers.drain();
    this.record({ type: "leave", owner: this.ownerId, exitCode });
    await Promise.all(this.#recorders.map((recorder) => recorder.flush()));
    if (!disposable) this.#recorder.syncIfStopped();
    for (const recorder of this.#recorders) recorder.abandonPending();
    presence.end();
    journal.close();
    ancestors.close();
    // The retries are for Windows, where a virus scanner may hold a file for a moment.
    const removal = { recursive: true, force: true, maxRetries: 5 };
    if (disposable && !this.#holdsAnythingToKeep()) rmSync(this.folder, removal);
    await keepersGone;
  }

  /** Survivors' records, or the results of agents that a nested command ran here. */
  #holdsAnythingToKeep(): boolean {
    const { openTrees, tasks } = this.state;
    return openTrees.size > 0 || [...tasks.values()].some(({ spec }) => spec.agent !== undefined || spec.isolated);
  }

  #obeyJournals(): Stop | undefined {
    for (const { journal } of this.#recorders) {
      this.#deadline = Math.min(this.#deadline, journal.state.deadline?.time ?? Infinity);
      const stop = journal.state.stop && closure(journal.state, this.now());
      if (stop) this.scope.end(stop);
    }
    for (const [scope, id] of this.state.hasTaskCancels ? this.#taskScopes : []) {
      if (this.state.tasks.get(id)?.cancelRequested) scope.end(TASK_CANCELLED);
    }
    return this.scope.check();
  }

  /** Recorded, so that a clock set back cannot reopen the session. A child session closes with its ancestors. */
  #recordClosure(): void {
    if (this.state.stop) return;
    const parent = this.state.header?.parent;
    const own = this.#recorders.filter((one) => one === this.#recorder || one.journal.folder === parent);
    const stop = own.map(({ journal }) => closure(journal.state, this.now())).find(Boolean);
    if (stop?.reason !== "timeout" && stop?.reason !== "cancelled") return;
    this.record({ type: "stop", reason: stop.reason });
    // Not within this call: it may have come from under the lock.
    queueMicrotask(() => void this.#recorder.flush());
  }

  #findCap(reached: (state: SessionState) => Stop | undefined): Stop | undefined {
    const cap = this.#recorders.map(({ journal }) => reached(journal.state)).find(Boolean);
    if (cap && !this.state.capped) this.record({ type: "capped", detail: cap.detail });
    return cap;
  }
}
