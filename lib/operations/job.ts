// What spawn, parallel, review and resume have in common.
import type { Session } from "../session/session";
import { assignJob, type NewJob } from "../tasks/run/assignment";
import { type EngineOptions, type Job, runJob } from "../tasks/run/engine";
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

export async function runAssignedJob(
  session: Session,
  job: Job,
  exitRule: ExitRule,
  observer: Observer,
  { historyOf }: Pick<EngineOptions, "historyOf"> = {},
): Promise<JobResult> {
  const onEnd = observer.onWork?.(session, job.specs);
  const variables = new TaskVariables(session.site);
  try {
    const createRemotePerformer = await loadRemotePerformers(session, job.specs);
    const verdicts = await runJob(session, job, { historyOf, variables, createRemotePerformer });
    return { taskIds: job.specs.map(({ id }) => id), exitCode: exitCodeOfJob(session, verdicts, exitRule) };
  } finally {
    variables.release();
    onEnd?.();
  }
}
