// What spawn, parallel, review and resume have in common.
import { EXIT } from "../errors";
import type { Session } from "../session/session";
import { assignJob, type Job, type NewJob } from "../tasks/run/assignment";
import { type EngineOptions, runJob } from "../tasks/run/engine";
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

/** Runs the tasks, and then `on_finish`, however they ended. */
export async function runAssignedJob(
  session: Session,
  job: Job,
  exitRule: ExitRule,
  observer: Observer,
  resumption?: Resumption,
): Promise<JobResult> {
  const result: JobResult = { taskIds: resumption?.taskIds ?? job.specs.map(({ id }) => id), exitCode: EXIT.error };
  const onEnd = observer.onWork?.(session, job.specs);
  const variables = new TaskVariables(session.site);
  try {
    const createRemotePerformer = await loadRemotePerformers(session, job.specs);
    const verdicts = await runJob(session, job, { historyOf: resumption?.historyOf, variables, createRemotePerformer });
    result.exitCode = exitCodeOfJob(session, verdicts, exitRule) || (resumption?.hasHeldBack ? EXIT.failed : EXIT.ok);
    return result;
  } finally {
    variables.release();
    onEnd?.();
    if (session.site.config.onFinish) await (await import("./on-finish")).runOnFinish(session, result, observer);
  }
}
