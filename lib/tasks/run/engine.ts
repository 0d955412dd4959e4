import type { Config } from "../../config/config";
import { EXIT } from "../../errors";
import type { JobSettings, TaskSpec } from "../../journal/records";
import { exitCodeOf } from "../../journal/stops";
import type { Command } from "../../process/program";
import type { Session } from "../../session/session";
import { runGraph } from "../input/graph";
import { CommandWorker, type Wiring } from "./command-worker";
import { runProjectSetups, WorkspaceSetups } from "./setup";
import { recordFinish, runTask, type TaskContext } from "./task-run";
import { blocked, COMPLETED, stopped, type Verdict } from "./verdict";

export const DEFAULT_CONCURRENCY = 16;

/** The tasks of one command. */
export interface Job {
  specs: TaskSpec[];
  settings: JobSettings;
  /** In place of the one in `settings`, for tasks that came from several files. */
  setups?: Command[];
}

export interface RunOptions {
  config: Config;
  wiring?: Wiring;
  historyOf?: TaskContext["historyOf"];
}

export type Verdicts = Map<string, Verdict>;

/** Runs tasks that this command has claimed. Every front uses it. */
export async function runJob(session: Session, job: Job, options: RunOptions): Promise<Verdicts> {
  const { specs, settings, setups = settings.setup === undefined ? [] : [settings.setup] } = job;
  const context = await createContext(session, specs, options);
  const verdicts: Verdicts = new Map();
  const setup = await runProjectSetups(session, setups);

  const findObstacle = ({ needs = [] }: TaskSpec): Verdict | undefined => {
    if (context.scope.stop) return stopped(context.scope.stop, "(before it started)");
    if (setup.outcome !== "completed") return blocked(`${setup.reason}; see ${setup.log}`);
    const unmet = needs.find((need) => (verdicts.get(need) ?? COMPLETED).outcome !== "completed");
    return unmet === undefined ? undefined : blocked(`it needs ${unmet}, which did not complete`);
  };

  await runGraph(specs, settings.concurrency ?? DEFAULT_CONCURRENCY, async (spec) => {
    const obstacle = findObstacle(spec);
    if (obstacle) recordFinish(session, spec.id, obstacle);
    const verdict = obstacle ?? (await runTask(context, spec));
    verdicts.set(spec.id, verdict);
    // A cap lets running agents finish.
    if (settings.failFast && !obstacle && verdict.outcome !== "completed" && verdict.outcome !== "quota") {
      context.scope.end({ reason: "fail-fast", detail: `--fail-fast: ${spec.id} did not complete` });
    }
  });
  context.scope.dispose();
  await session.flush();
  return verdicts;
}

/** Agents and worktrees are loaded only for jobs that have them. */
async function createContext(
  session: Session,
  specs: TaskSpec[],
  { config, wiring, historyOf }: RunOptions,
): Promise<TaskContext> {
  const agents = specs.some((spec) => spec.run === undefined) ? await import("../agent/agent-worker") : undefined;
  const worktrees = specs.some((spec) => spec.isolated) ? await import("../git/worktree") : undefined;
  return {
    session,
    scope: session.scope.child(),
    setups: new WorkspaceSetups(),
    historyOf,
    createWorker: (spec) =>
      spec.run === undefined && agents
        ? new agents.AgentWorker(spec, config, session.state.tasks.get(spec.id)?.conversation)
        : new CommandWorker(spec.run ?? [], wiring),
    createWorktree: worktrees && ((spec, scope) => new worktrees.TaskWorktree(session, spec, scope)),
  };
}

/** `own` gives a single task's own exit code, as `run` and `spawn` do. */
export function exitCodeOfJob(session: Session, verdicts: Verdicts, { own }: { own: boolean }): number {
  const { stop } = session.scope;
  if (stop && stop.reason !== "timeout") return exitCodeOf(stop);
  const unfinished = [...verdicts.values()].filter(({ outcome }) => outcome !== "completed");
  if (unfinished.length === 0 || own) return unfinished[0]?.exitCode ?? EXIT.ok;
  const reasons = new Set(unfinished.map((verdict) => verdict.stop?.reason));
  if (reasons.has("timeout") || reasons.has("reserve")) return EXIT.timeout;
  return reasons.has("quota") ? EXIT.quota : EXIT.failed;
}
