// What spawn, parallel, review and resume have in common.
import { EXIT } from "../errors";
import { awaitsLanding } from "../inspect/landing";
import type { Session } from "../session/session";
import { assignJob, type Job, type NewJob } from "../tasks/run/assignment";
import { type EngineOptions, runJob, type Verdicts } from "../tasks/run/engine";
import { TaskVariables } from "../tasks/run/task-variables";
import { type ExitRule, exitCodeOfJob } from "./exit-codes";
import type { Observer } from "./observer";
import { loadRemotePerformers } from "./remote-jobs";

/** A job that has passed every check that needs no session. */
export interface ReadyJob extends NewJob {
  exitRule: ExitRule;
}

export interface JobResult {
  taskIds: string[];
  exitCode: number;
}

export async function runNewJob(session: Session, job: ReadyJob, observer: Observer): Promise<JobResult> {
  return runAssignedJob(session, await assignJob(session, job), job.exitRule, observer);
}

/** What a resume adds to a job. */
export interface Resumption extends Pick<EngineOptions, "historyOf"> {
  /** All the tasks to report on: those that are reused or held back too. */
  taskIds: string[];
  hasHeldBack: boolean;
}

/** Runs the tasks, lands those that were given `land`, and then runs `on_finish`, however they ended. */
export async function runAssignedJob(
  session: Session,
  job: Job,
  exitRule: ExitRule,
  observer: Observer,
  resumption?: Resumption,
): Promise<JobResult> {
  const result: JobResult = { taskIds: resumption?.taskIds ?? job.specs.map(({ id }) => id), exitCode: EXIT.error };
  const variables = new TaskVariables(session.site);
  const onFinish = session.site.config.onFinish && (await import("./standby")).armOnFinish(session, result.taskIds);
  try {
    const verdicts = await runTasks(session, job, observer, { historyOf: resumption?.historyOf, variables });
    const ofTasks = exitCodeOfJob(session, verdicts, exitRule) || (resumption?.hasHeldBack ? EXIT.failed : EXIT.ok);
    const unlanded = result.taskIds.flatMap((id) => session.state.tasks.get(id) ?? []).filter(awaitsLanding);
    const ofLanding =
      unlanded.length > 0 ? await (await import("./land")).landJob(session, job, unlanded, observer) : EXIT.ok;
    result.exitCode = ofTasks || ofLanding;
    return result;
  } finally {
    variables.release();
    await onFinish?.(result.exitCode, observer);
  }
}

async function runTasks(session: Session, job: Job, observer: Observer, options: EngineOptions): Promise<Verdicts> {
  const onEnd = observer.onWork?.(session, job.specs);
  try {
    const createRemotePerformer = await loadRemotePerformers(session, job.specs);
    return await runJob(session, job, { ...options, createRemotePerformer });
  } finally {
    onEnd?.();
  }
}
