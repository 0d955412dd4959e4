// One round: run, resume, land and prune, with the oracle's questions after each command.
import { existsSync } from "node:fs";
import type { TaskStatus } from "../../lib/inspect/status";
import type { Files } from "./moves";
import { compareFiles, describeUsersCheckout, findWork, readFreshCheckout } from "./oracle";
import type { Mishap, Plan, TaskPlan } from "./plan";
import { buildStage, variablesOfCaller } from "./stage";
import { World } from "./world";

export interface Result {
  violations: string[];
  /** What the round came to do, for a tally. */
  happenings: string[];
  /** Kept, with a transcript, if there is a violation. */
  folder: string;
}

type Status = { stopReason?: string | null; tasks: TaskStatus[] };

export async function playRound(plan: Plan): Promise<Result> {
  const world = new World();
  const round = new Round(world, plan);
  await round.play().catch((error) => round.violations.push(`the round broke: ${error}`));
  const { violations, happenings } = round;
  if (violations.length === 0) world.remove();
  else world.write("scripts/transcript", [JSON.stringify(plan), ...world.transcript].join("\n"));
  return { violations, happenings: [...happenings, ...world.struck], folder: world.root };
}

class Round {
  readonly violations: string[] = [];
  readonly happenings: string[] = [];
  #session = "s";
  #caller: NodeJS.ProcessEnv = {};
  #work = new Set<string>();
  #usersCheckout = "";
  #knownStatus?: Partial<Status>;

  constructor(
    readonly world: World,
    readonly plan: Plan,
  ) {}

  async play(): Promise<void> {
    const { world, plan } = this;
    buildStage(world, plan);
    this.#caller = variablesOfCaller(world, plan);
    this.#work = findWork(world);
    this.#usersCheckout = describeUsersCheckout(world);

    await this.#command(["parallel", world.path("tasks.yaml"), "--session-id", "s"], plan.mishaps.run);
    if ((await this.#tasks()).length === 0) return;
    if (plan.prunesEarly) await this.#command(["prune", "s"]);
    for (const mishap of [plan.mishaps.resume, undefined, undefined]) await this.#resume(mishap);
    const tasks = await this.#tasks();
    if (tasks.length === 0) return;
    for (const task of tasks) this.#judgeTask(task);
    const landed = await this.#land(tasks);
    if (plan.mishaps.prune) await this.#command(["prune", this.#session], plan.mishaps.prune);
    await this.#command(["prune", this.#session]);
    for (const { id, worktree } of tasks.filter((task) => landed.includes(task.id))) {
      const isGone = !existsSync(worktree?.path ?? "");
      this.happenings.push(isGone ? "worktree pruned" : "worktree kept");
      const mayStay = this.#planOf(id).moves.some((move) => move.mayStay || move.mayFallShort);
      const wasCalm = !plan.mishaps.run && !plan.mishaps.resume && landed.length === tasks.length;
      if (!isGone && !mayStay && wasCalm) this.violations.push(`prune kept the worktree of ${id}, which has landed`);
    }
  }

  /** No command may destroy an only copy, and none but `land` may change the user's checkout. */
  async #command(words: string[], mishap?: Mishap): Promise<string> {
    const output = await this.world.oma(["agent", ...words], { mishap, variables: this.#caller });
    this.#knownStatus = undefined;
    const [work, checkout] = [findWork(this.world), describeUsersCheckout(this.world)];
    for (const piece of this.#work) if (!work.has(piece)) this.violations.push(`${words[0]} destroyed ${piece}`);
    if (words[0] !== "land" && checkout !== this.#usersCheckout)
      this.violations.push(`${words[0]} changed the user's checkout`);
    [this.#work, this.#usersCheckout] = [work, checkout];
    return output;
  }

  async #status(): Promise<Status> {
    this.#knownStatus ??= JSON.parse((await this.world.oma(["agent", "status", this.#session, "--json"])) || "{}");
    return { tasks: [], ...this.#knownStatus };
  }

  async #tasks(): Promise<TaskStatus[]> {
    return (await this.#status()).tasks;
  }

  async #resume(mishap: Mishap): Promise<void> {
    const { stopReason, tasks } = await this.#status();
    if (tasks.every(({ state }) => state === "completed")) return;
    const words = ["resume", this.#session, "--max-attempts=9"];
    // A mishap between the two sessions would leave the round not knowing which to ask.
    if (stopReason) this.#session += "x";
    await (stopReason ? this.#command([...words, "--as", this.#session]) : this.#command(words, mishap));
  }

  /** `completed` means that a fresh checkout holds every change and nothing else. Ordinary work must complete. */
  #judgeTask({ id, state, reason, worktree }: TaskStatus): void {
    this.happenings.push(`task ${state}`);
    const lineage = [id, ...this.#planOf(id).needs].map((one) => this.#planOf(one));
    if (state !== "completed") {
      const mayFallShort = lineage.some(({ moves }) => moves.some((move) => move.mayFallShort));
      if (!mayFallShort) this.violations.push(`${id} is ${state}: ${reason}`);
    } else if (worktree && (existsSync(worktree.path) || !this.plan.prunesEarly)) {
      const here = lineage.filter((one) => one.isInOtherRepository === this.#planOf(id).isInOtherRepository);
      const faults = compareFiles(readFreshCheckout(this.world, worktree.repository, worktree.branch), filesOf(here));
      this.violations.push(...faults.map((fault) => `${id} is completed, but ${fault}`));
    }
  }

  /** Gives the tasks that have landed. The target must then hold their work, and no other. */
  async #land(tasks: TaskStatus[]): Promise<string[]> {
    const { plan, world } = this;
    const words = ["land", this.#session, "--verify=true", "--json", ...(plan.squashes ? ["--squash"] : [])];
    if (plan.mishaps.land) await this.#command(words, plan.mishaps.land);
    const report = JSON.parse((await this.#command(words)) || '{"tasks": []}');
    const landed = tasks
      .map(({ id }) => id)
      .filter((id) =>
        report.tasks.some((one: { id: string; status: string }) => one.id === id && one.status === "landed"),
      );
    this.happenings.push(...landed.map(() => "task landed"));
    for (const { id, state } of tasks) {
      const hasWork = Object.keys(filesOf([this.#planOf(id)])).length > 0;
      if (state === "completed" && hasWork && !landed.includes(id)) this.violations.push(`${id} did not land`);
    }
    const here = landed.map((id) => this.#planOf(id)).filter((task) => !task.isInOtherRepository);
    const faults = compareFiles(readFreshCheckout(world, world.project, "main"), filesOf(here));
    this.violations.push(...faults.map((fault) => `after land, ${fault}`));
    return landed;
  }

  #planOf(id: string): TaskPlan {
    return this.plan.tasks.find((task) => task.id === id) as TaskPlan;
  }
}

function filesOf(tasks: TaskPlan[]): Files {
  return Object.assign({}, ...tasks.flatMap(({ moves }) => moves.map(({ files }) => files)));
}
