// The library's calls that run agents. They are loaded only when one is made.

import { resolve } from "node:path";
import { secondsToMs } from "../config/time";
import { landingStatus } from "../inspect/landing";
import { type JobResult as JobEnding, runNewJob } from "../operations/job";
import { landInSession } from "../operations/land";
import { prepareParallel } from "../operations/parallel";
import { prepareResume, resume as resumeIn } from "../operations/resume";
import { prepareSpawn } from "../operations/spawn";
import { tell as tellTask } from "../operations/tell";
import type { Session } from "../session/session";
import { readTaskFile } from "../tasks/input/task-file";
import { landSettingOf, toDraftJob } from "../tasks/input/task-schema";
import { placeOf, readOptions, SCHEMAS } from "./arguments";
import { Call } from "./call";
import type { Delivery, JobResult, LandResult, SpawnResult } from "./types";

export async function spawn(session: Session, options: unknown): Promise<SpawnResult> {
  const { signal, land, ...draft } = readOptions(options, SCHEMAS.spawn);
  const call = new Call(session, signal);
  const job = await prepareSpawn(session.site, { sessionId: session.id, draft, land: landSettingOf(land) }, call);
  const { exitCode, notices, tasks } = resultOf(call, await call.unlessRefused(() => runNewJob(session, job, call)));
  const refused = { ...call.unfinishedResult(), id: job.specs[0]?.id ?? draft.agent, usage: { tokens: 0, costUsd: 0 } };
  const task = tasks[0] ?? refused;
  return { ...task, exitCode: exitCode || task.exitCode, notices };
}

export async function parallel(session: Session, given: unknown, options: unknown): Promise<JobResult> {
  const call = new Call(session, readOptions(options, SCHEMAS.parallel).signal);
  const drafts =
    typeof given === "string"
      ? readTaskFile(resolve(session.site.cwd, given))
      : toDraftJob(readOptions(given, SCHEMAS.job), placeOf);
  const job = await prepareParallel(session.site, { sessionId: session.id, job: drafts }, call);
  return resultOf(call, await call.unlessRefused(() => runNewJob(session, job, call)));
}

export async function resume(session: Session, options: unknown): Promise<JobResult> {
  const {
    from = session.id,
    tasks: only,
    max_attempts: maxAttempts,
    signal,
    ...amendment
  } = readOptions(options, SCHEMAS.resume);
  const call = new Call(session, signal);
  const request = { sessionId: from, as: from === session.id ? undefined : session.id, only, maxAttempts, amendment };
  return resultOf(
    call,
    await call.unlessRefused(() => resumeIn(session, prepareResume(session.site, request, call), call)),
  );
}

export async function tell(session: Session, options: unknown): Promise<Delivery> {
  const { task: taskId, message, wait_seconds: wait } = readOptions(options, SCHEMAS.tell);
  await session.ledger.flush();
  const request = { sessionId: session.id, taskId, message, waitMs: wait && secondsToMs(wait) };
  const { exitCode: _, ...delivery } = await tellTask(session.site, request);
  return delivery;
}

export async function land(session: Session, options: unknown): Promise<LandResult> {
  const { on_conflict: onConflict, dry_run: dryRun, ...request } = readOptions(options, SCHEMAS.land);
  const call = new Call(session);
  const result = await call.unlessRefused(() => landInSession(session, { ...request, onConflict, dryRun }, call));
  const { exitCode, reason } = result ? { ...result, reason: undefined } : call.unfinishedResult();
  const tasks = (result?.landings ?? []).map((landing) => ({ id: landing.task, ...landingStatus(landing) }));
  return { exitCode, reason, tasks, notices: call.notices };
}

function resultOf(call: Call, ending: JobEnding | undefined): JobResult {
  const { notices } = call;
  if (ending) return { exitCode: ending.exitCode, tasks: call.taskResults(ending.taskIds), notices };
  const { exitCode, reason } = call.unfinishedResult();
  return { exitCode, reason, tasks: [], notices };
}
