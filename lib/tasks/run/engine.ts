import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Session } from "../../session/session";
import { runGraph } from "../input/graph";
import type { Job } from "./assignment";
import { CommandWorker, type Wiring } from "./command-worker";
import { LocalPerformer } from "./performer";
import { runProjectSetups, WorkspaceSetups } from "./setup";
import { Slots } from "./slots";
import { recordFinish, runTask, type TaskContext } from "./task-run";
import { blocked, stopped, type Verdict } from "./verdict";
import type { Worker } from "./worker";
import { inPlace } from "./workplace";

export const DEFAULT_CONCURRENCY = 16;

export interface EngineOptions extends Pick<TaskContext, "historyOf" | "variables"> {
  wiring?: Wiring;
  /** For tasks that name a runner. Runners lie above the engine, so an operation hands this in. */
  createRemotePerformer?: TaskContext["createPerformer"];
}

export type Verdicts = Map<string, Verdict>;

/** Runs tasks that have been assigned to this command. Every operation that runs anything uses it. */
export async function runJob(session: Session, job: Job, options: EngineOptions = {}): Promise<Verdicts> {
  const { specs, settings, setups = settings.setup === undefined ? [] : [settings.setup] } = job;
  const isHeldBack = (spec: TaskSpec): boolean => session.quotas.holdsBack(spec, session.clock.now());
  const slots = new Slots(settings.concurrency ?? DEFAULT_CONCURRENCY, isHeldBack);
  const context = await createContext(session, specs, slots, options);
  const verdicts: Verdicts = new Map();
  const setup = await runProjectSetups(session, setups);

  const findObstacle = ({ needs = [] }: TaskSpec): Verdict | undefined => {
    if (context.scope.stop) return stopped(context.scope.stop, "(before it started)");
    if (setup.outcome !== "completed") return blocked(`${setup.reason}; see ${setup.log}`);
    const unmet = needs.find(
      (need) => (verdicts.get(need) ?? session.state.tasks.get(need)?.finish)?.outcome !== "completed",
    );
    return unmet === undefined ? undefined : blocked(`it needs ${unmet}, which did not complete`);
  };

  const run = async (spec: TaskSpec): Promise<void> => {
    const obstacle = findObstacle(spec);
    if (obstacle) recordFinish(session, spec.id, obstacle);
    const verdict = obstacle ?? (await runTask(context, spec));
    verdicts.set(spec.id, verdict);
    // A cap lets running agents finish.
    if (settings.failFast && !obstacle && verdict.outcome !== "completed" && verdict.outcome !== "quota") {
      context.scope.end({ reason: "fail-fast", detail: `--fail-fast: ${spec.id} did not complete` });
    }
  };
  // Room comes first, so that a task which has borrowed a slot never waits for the room of the task that lent it.
  await runGraph(specs, (spec) =>
    session.trees.room.hold(spec, context.scope, () => slots.hold(spec, () => run(spec))),
  );
  context.scope.dispose();
  await session.ledger.flush();
  return verdicts;
}

/** Worktrees are loaded only for jobs that have them. */
async function createContext(
  session: Session,
  specs: TaskSpec[],
  slots: Slots,
  options: EngineOptions,
): Promise<TaskContext> {
  const { wiring, historyOf, variables, createRemotePerformer } = options;
  const createLocalPerformer = await loadLocalPerformers(session, specs, wiring, slots);
  const worktrees = specs.some((spec) => spec.isolated) ? await import("../git/worktree") : undefined;
  const resolution = specs.some((spec) => spec.onConflict) ? await import("../land/resolution") : undefined;
  const races = specs.some((spec) => spec.candidates) ? await import("./candidates") : undefined;
  const context: TaskContext = {
    session,
    scope: session.scope.child(),
    historyOf,
    variables,
    createWorkplace: (spec, scope) =>
      spec.isolated && worktrees
        ? new worktrees.TaskWorktree(session, spec, scope, resolution?.resolveConflict)
        : inPlace(spec.workspace),
    createPerformer: (spec, workplace) => {
      if (spec.candidates && races) return new races.CandidateRace(context);
      const create = spec.runner === undefined ? createLocalPerformer : createRemotePerformer;
      if (!create) throw new OmaError(`this operation cannot use the runner ${spec.runner}`);
      return create(spec, workplace);
    },
  };
  return context;
}

/** Agents are loaded only for jobs that have them. */
export async function loadLocalPerformers(
  session: Session,
  specs: TaskSpec[],
  wiring?: Wiring,
  slots?: Slots,
): Promise<TaskContext["createPerformer"]> {
  const agents = specs.some((spec) => spec.run === undefined) ? await import("../agent/agent-worker") : undefined;
  const setups = new WorkspaceSetups();
  const createWorker = (spec: TaskSpec): Worker =>
    spec.run === undefined && agents
      ? new agents.AgentWorker(session, spec, slots)
      : new CommandWorker(spec.run ?? [], wiring);
  return (spec, workplace) => new LocalPerformer({ session, spec, workplace, setups, worker: createWorker(spec) });
}
