import type { ConfiguredSite } from "../config/call-site";
import { checkName } from "../journal/names";
import { findSessionFolder } from "../journal/store/locations";
import { mainTasks } from "../journal/subtasks";
import type { TaskSpec } from "../journal/task-spec";
import type { Session } from "../session/session";
import { type SessionView, viewSession } from "../session/view";
import type { PlannedSite } from "../tasks/input/prepare";
import { amendsAnything } from "../tasks/resume/amendment";
import { carryOver, checkMovable } from "../tasks/resume/carry-over";
import { attemptLimit, type Decision, isHeldBack, type ResumeRules } from "../tasks/resume/decisions";
import { assignUnfinished, forecastResume, lastFailureOf } from "../tasks/resume/resume";
import type { History } from "../tasks/run/retries";
import { type JobResult, runAssignedJob } from "./job";
import type { Observer } from "./observer";
import { withPlan } from "./planned-site";
import { refuseIfClosed } from "./refusals";
import { endAbandonedJobs } from "./remote-jobs";

export interface ResumeRequest extends Pick<ResumeRules, "maxAttempts" | "only" | "amendment"> {
  sessionId: string;
  /** The new session, with a budget of its own, to which the work is carried over. */
  as?: string;
}

/** A resume that has passed every check that needs no lock. */
export interface ReadyResume {
  request: ResumeRequest;
  site: PlannedSite;
  /** The session as it was found. */
  before: SessionView;
  /** What would be done as things stand. */
  decisions: Decision[];
}

export interface ResumeResult extends JobResult {
  decisions: Decision[];
}

/** Only looks. Throws if the resume cannot run here, so that nothing is assigned or moved. */
export function prepareResume(given: ConfiguredSite, asked: ResumeRequest, observer: Observer): ReadyResume {
  const { sessionId, as, amendment } = asked;
  const site = withPlan(given, sessionId);
  const before = viewSession(findSessionFolder(site, sessionId));
  // New words or settings for a session of one task can mean no other, even if that task has completed.
  const ids = mainTasks(before.state).map(({ spec }) => spec.id);
  const isObvious = ids.length === 1 && amendsAnything(amendment);
  const request = { ...asked, only: asked.only ?? (isObvious ? ids : undefined) };
  if (as === undefined) refuseIfClosed(before, site);
  else checkMovable(before, checkName(as, "--as"));
  const { decisions, notices } = forecastResume(before, site, { ...request, freshBudget: as !== undefined });
  for (const notice of notices) observer.notice(notice);
  return { request, site, before, decisions };
}

/** `session` is the one that was found or, with `as`, the new one. */
export async function resume(
  session: Session,
  { request, site, before }: ReadyResume,
  observer: Observer,
): Promise<ResumeResult> {
  for (const { command } of await endAbandonedJobs(before, site)) observer.notice(`not confirmed gone: ${command}`);
  if (request.as !== undefined) await carryOver(before.folder, session, site);
  const { job, decisions } = await assignUnfinished(session, site, request);
  const heldBack = decisions.filter(isHeldBack);
  for (const { spec, status, reason } of heldBack) observer.notice(`[${spec.id}] ${status}: ${reason}`);

  const historyOf = (spec: TaskSpec): History => ({
    maxAttempts: attemptLimit(spec, request),
    lastFailure: lastFailureOf(before, spec.id),
  });
  const resumption = { historyOf, taskIds: decisions.map(({ spec }) => spec.id), hasHeldBack: heldBack.length > 0 };
  return { decisions, ...(await runAssignedJob(session, job, "job", observer, resumption)) };
}
