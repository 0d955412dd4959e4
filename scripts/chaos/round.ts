import { spawn, spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BYSTANDER, Bystanders } from "./bystanders";
import { launchLand, launchResume, launchWork } from "./commands";
import { readJournal, readJournals, readLedger, TICK_MS } from "./evidence";
import { type Deletion, findViolations } from "./invariants";
import type { Action, Plan, Role } from "./plan";
import { listProcesses, type Process, signal, waitUntil } from "./processes";
import { type Launched, SESSION, Stage } from "./stage";

/** Only bounds a failure. */
const QUESTION = /^\S*\/git /;
const DELETION_TRIES = 10;
const PATIENCE_MS = 60_000;
const START_PATIENCE_MS = 5000;
const NEIGHBOUR = "neighbour";
const MAX_REUSED_PIDS = 4;
const COUNTED_RECORDS = ["landing", "won", "limit"];

export interface Result {
  seed: number;
  folder: string;
  violations: string[];
  /** How often each thing really happened. */
  counts: Record<string, number>;
}

/** Plays one plan. It takes every new process in its PID namespace for its own. */
export class Round {
  readonly #stage: Stage;
  /** Processes that take no part: those from before, the healthy neighbour's, and the holders of the lock. */
  readonly #outsiders = new Set(listProcesses().map(({ pid }) => pid));
  readonly #earlier = new Set(this.#outsiders);
  readonly #bystanders: Bystanders;
  readonly #deletions: Deletion[] = [];
  readonly #thaws = new Map<number, NodeJS.Timeout | undefined>();
  readonly #counts: Record<string, number> = {};
  #latest?: Launched;

  constructor(readonly plan: Plan) {
    this.#stage = new Stage(plan.seed, plan.isRepository);
    this.#bystanders = new Bystanders(this.#stage.env);
  }

  async play(): Promise<Result> {
    const { folder, commands } = this.#stage;
    if (this.plan.hasHealthyNeighbour) await this.#startNeighbour();
    for (const { awaitsStart, pauseMs, action } of this.plan.moves) {
      if (awaitsStart) await this.#awaitStart();
      await sleep(pauseMs);
      this.#act(action);
    }
    await this.#awaitStart();
    await waitUntil(() => commands.every(({ words, exit }) => exit || !words.includes("cancel")), START_PATIENCE_MS);

    const violations = [...(await this.#endCommands()), ...(await this.#cleanUp())];
    violations.push(...this.#bystanders.findSignalled().map((what) => `a bystander was signalled: ${what}`));
    await this.#killEverything();
    violations.push(...findViolations(this.#stage, this.#deletions));

    this.#count("oma commands", commands.length);
    this.#count("workload starts", readLedger(this.#stage).filter(({ kind }) => kind === "start").length);
    for (const { type } of readJournals(this.#stage).flatMap(({ events }) => events)) {
      if (COUNTED_RECORDS.includes(type)) this.#count(`"${type}" records`);
    }
    if (violations.length === 0) rmSync(folder, { recursive: true });
    else this.#note(JSON.stringify({ violations, commands, plan: this.plan }, null, 2));
    return { seed: this.plan.seed, folder, violations, counts: this.#counts };
  }

  /** A run in another session, which no cancel or cleanup may touch. */
  async #startNeighbour(): Promise<void> {
    this.#stage.launch(["run", "--session-id", NEIGHBOUR, ...BYSTANDER]);
    const find = (): Process | undefined => this.#players().find(({ command }) => command.startsWith("sleep"));
    await waitUntil(() => find() !== undefined, PATIENCE_MS);
    this.#bystanders.pids.add(find()?.pid ?? 0);
    for (const { pid } of this.#players()) this.#outsiders.add(pid);
  }

  async #awaitStart(): Promise<void> {
    const latest = this.#latest;
    this.#latest = undefined;
    if (!latest) return;
    const isOver = (): boolean =>
      latest.exit !== undefined && !(latest.exit.code === 0 && latest.words.includes("--no-wait"));
    await waitUntil(
      () => isOver() || readLedger(this.#stage).some(({ command }) => command === latest.id),
      START_PATIENCE_MS,
    );
  }

  #act(action: Action): void {
    const stage = this.#stage;
    this.#note(action.type);
    switch (action.type) {
      case "run":
      case "unnamed-run":
      case "spawn":
      case "parallel":
      case "detached":
      case "landing":
      case "race":
        this.#latest = launchWork(stage, action);
        break;
      case "resume":
        for (let copy = 0; copy < action.copies; copy++) this.#latest = launchResume(stage, action.budget);
        break;
      case "cancel":
        this.#latest = stage.launch(["agent", "cancel", SESSION]);
        break;
      case "cancel-task": {
        const specs = readJournal(stage.journal).events.flatMap((event) => (event.type === "tasks" ? event.specs : []));
        const spec = specs[action.pick % specs.length];
        if (spec) stage.launch(["agent", "cancel", SESSION, spec.id]);
        break;
      }
      case "cleanup":
        stage.launch(["cleanup", "-y"]);
        break;
      case "land":
        launchLand(stage);
        break;
      case "git-clean":
        stage.git("clean", "-fdxq");
        this.#count("git cleans");
        break;
      case "delete-state":
        this.#deleteState();
        break;
      case "reuse-pids":
        this.#reusePids();
        break;
      case "hold-lock":
        this.#holdLock(action.seconds);
        break;
      case "kill":
        this.#strike(action.role, action.pick, "SIGKILL");
        break;
      case "interrupt":
        this.#strike("oma", action.pick, action.signal);
        break;
      case "freeze":
        this.#freeze(action.role, action.pick, action.ms);
    }
  }

  #strike(role: Role, pick: number, name: NodeJS.Signals): Process | undefined {
    const candidates = this.#players().filter((player) => player.role === role);
    const victim = candidates[pick % candidates.length];
    if (!victim) return undefined;
    signal(victim.pid, name);
    this.#note(`${name} to ${victim.pid}: ${victim.command}`);
    this.#count(`${name} to ${role}`);
    return victim;
  }

  #freeze(role: Role, pick: number, ms: number | undefined): void {
    const { pid } = this.#strike(role, pick, "SIGSTOP") ?? {};
    if (pid === undefined) return;
    clearTimeout(this.#thaws.get(pid));
    this.#thaws.set(pid, ms === undefined ? undefined : setTimeout(() => this.#thaw(pid), ms));
  }

  #thaw(pid: number): void {
    if (!this.#bystanders.pids.has(pid)) signal(pid, "SIGCONT");
  }

  #deleteState(): void {
    const store = join(this.#stage.stateFolder, "executions");
    if (!existsSync(store)) return;
    const from = Date.now();
    // The neighbour would rightly stop if its own session were deleted.
    for (const id of readdirSync(store).filter((name) => name !== NEIGHBOUR)) {
      // rm fails if something writes to the folder meanwhile.
      for (let tries = 0; tries < DELETION_TRIES; tries++) {
        if (spawnSync("rm", ["-rf", join(store, id)]).status === 0) break;
      }
    }
    this.#deletions.push({ from, to: Date.now() });
    this.#count("deletions");
  }

  /** The PIDs of trees that a journal still holds open. No real kernel gives one out again within the same tick. */
  #reusePids(): void {
    const events = readJournals(this.#stage).flatMap((journal) => journal.events);
    const ended = new Set(events.flatMap((event) => (event.type === "end" ? event.tree : [])));
    const pids = events
      .filter((event) => "tree" in event && !ended.has(event.tree) && event.at < Date.now() - 2 * TICK_MS)
      .flatMap((event) =>
        event.type === "start" ? event.keeper.pid : event.type === "leader" ? event.process.pid : [],
      );
    this.#count("reused PIDs", this.#bystanders.takeOver(pids.slice(-MAX_REUSED_PIDS)));
  }

  /** As a command does that is frozen at the worst moment, which chance would seldom hit. */
  #holdLock(seconds: number): void {
    const script = 'exec 9<"$0" && flock 9 && exec sleep "$1"';
    const { pid } = spawn("sh", ["-c", script, this.#stage.journal, String(seconds)], { stdio: "ignore" });
    this.#outsiders.add(pid ?? 0);
  }

  async #endCommands(): Promise<string[]> {
    for (const timer of this.#thaws.values()) clearTimeout(timer);
    if (this.plan.ending === "crash") this.#crash();
    const ending = this.plan.ending === "SIGTERM" ? "SIGTERM" : "SIGKILL";
    const commands = (): Process[] => this.#players().filter((one) => one.role === "oma" && !one.isSupervised);
    const haveEnded = await waitUntil(() => {
      const running = commands();
      for (const { pid } of running) for (const name of [ending, "SIGCONT"] as const) signal(pid, name);
      // A process that is in the middle of an exec shows no command, and may turn out to be an oma.
      return running.length === 0 && this.#players().every(({ command }) => command !== "");
    }, PATIENCE_MS);
    return haveEnded ? [] : commands().map(({ command }) => `a command did not end: ${command}`);
  }

  /** In this order, neither oma nor a keeper gets to act on the other's death. */
  #crash(): void {
    const strikeAll = (target: Role, name: NodeJS.Signals): void => {
      for (const { pid, role } of this.#players()) if (role === target) signal(pid, name);
    };
    strikeAll("oma", "SIGSTOP");
    strikeAll("keeper", "SIGKILL");
    strikeAll("oma", "SIGKILL");
    this.#count("crashes of every oma and keeper");
  }

  async #cleanUp(): Promise<string[]> {
    // No journal leads to a keeper that holds nothing, or whose record was deleted. Those have to end by themselves.
    const lostRecords = this.#deletions.length > 0;
    // Nor does any lead to a question that oma puts to git without a keeper.
    const isQuestion = ({ command, isSupervised }: Process): boolean => !isSupervised && QUESTION.test(command);
    const isOnItsOwn = (one: Process): boolean =>
      lostRecords ||
      isQuestion(one) ||
      (one.role === "keeper" && !this.#players().some(({ parent }) => parent === one.pid));
    for (const one of this.#players()) {
      if ((one.role === "keeper" && isOnItsOwn(one)) || isQuestion(one)) this.#thaw(one.pid);
    }

    this.#reusePids();
    const cleanup = this.#stage.launch(["cleanup", "-y", "--json"]);
    await waitUntil(() => cleanup.exit !== undefined, PATIENCE_MS);
    if (this.#players().every(isOnItsOwn)) await waitUntil(() => this.#players().length === 0, PATIENCE_MS);

    const output = readFileSync(cleanup.log, "utf8");
    this.#count("stopped by the last cleanup", output.split('"stopped"').length - 1);
    const left = this.#players().map(({ pid, command }) => `a process was left: ${pid} ${command}`);
    return cleanup.exit?.code === 0 ? left : [...left, `cleanup exited with ${cleanup.exit?.code}: ${output}`];
  }

  async #killEverything(): Promise<void> {
    await waitUntil(() => {
      const left = listProcesses().filter(({ pid }) => !this.#earlier.has(pid));
      for (const { pid } of left) signal(pid, "SIGKILL");
      return left.length === 0;
    }, PATIENCE_MS);
  }

  #players(): Process[] {
    const isPlayer = ({ pid, parent }: Process): boolean =>
      !this.#outsiders.has(pid) && !this.#outsiders.has(parent) && !this.#bystanders.pids.has(pid);
    return listProcesses().filter(isPlayer);
  }

  #count(what: string, times = 1): void {
    this.#counts[what] = (this.#counts[what] ?? 0) + times;
  }

  #note(text: string): void {
    appendFileSync(this.#stage.path("round.log"), `${Date.now()} ${text}\n`);
  }
}
