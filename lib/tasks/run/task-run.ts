import { formatDuration } from "../../config/time";
import type { TaskSpec } from "../../journal/task-spec";
import { nameInSession } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { Performer } from "./performer";
import { type History, runAttempts } from "./retries";
import type { TaskVariables } from "./task-variables";
import { failedBy, stopped, type Verdict } from "./verdict";
import type { Workplace } from "./workplace";

/** What the tasks of one job share. */
export interface TaskContext {
  session: Session;
  /** The job's. */
  scope: Scope;
  variables?: TaskVariables;
  createWorkplace(spec: TaskSpec, scope: Scope): Workplace;
  createPerformer(spec: TaskSpec, workplace: Workplace): Performer;
  historyOf?: (spec: TaskSpec) => History;
}

/** Workplace > attempts > commit. Records how the task ended, and never throws. */
export async function runTask(context: TaskContext, spec: TaskSpec): Promise<Verdict> {
  const { session } = context;
  const scope = taskScope(context, spec);
  const unbind = session.taskCancels.bind(spec.id, scope);
  const workplace = context.createWorkplace(spec, scope);
  let performer: Performer | undefined;
  const work = async (): Promise<Verdict> => {
    performer = context.createPerformer(spec, workplace);
    const refusal = scope.check() ?? performer.foreseeRefusal();
    if (refusal) return stopped(refusal, "(before it started)");
    const prepared = await workplace.prepare();
    if (prepared.outcome !== "completed") return prepared;
    const variables = { ...workplace.variables, ...context.variables?.lend(spec) };
    const task = { session, spec, scope, cwd: workplace.cwd, variables };
    return runAttempts(performer, task, context.historyOf?.(spec));
  };
  const attempted = await work().catch(failedBy);
  await performer?.finish?.();
  const verdict = await workplace.conclude(attempted).catch(failedBy);
  context.variables?.takeBack(spec);
  unbind();
  scope.dispose();
  const answer = nameInSession(session.folder, performer?.answer) ?? session.state.tasks.get(spec.id)?.worked?.answer;
  recordFinish(session, spec.id, verdict, { answer, diffstat: await workplace.diffstat().catch(() => undefined) });
  return verdict;
}

export function recordFinish(
  session: Session,
  task: string,
  { outcome, reason, stop, exitCode }: Verdict,
  results: { answer?: string; diffstat?: string } = {},
): void {
  const owner = session.ownerId;
  session.quotas.recordIfCapped(stop);
  session.ledger.record({ type: "finish", task, owner, outcome, reason, stop: stop?.reason, exitCode, ...results });
}

/** The task's own clock runs from its first start, so that a resume does not reset it. */
function taskScope({ session, scope }: TaskContext, { id, timeoutMs }: TaskSpec): Scope {
  if (timeoutMs === undefined) return scope.child();
  const time = (session.state.tasks.get(id)?.startedAt ?? session.clock.now()) + timeoutMs;
  const stop = { reason: "task-timeout", detail: `the task's own ${formatDuration(timeoutMs)} ran out` } as const;
  return scope.child({ time: () => time, stop });
}
