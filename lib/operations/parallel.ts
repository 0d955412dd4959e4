import type { ConfiguredSite } from "../config/call-site";
import type { JobSettings } from "../journal/task-spec";
import type { Draft, DraftJob, TaskOptions } from "../tasks/input/draft";
import { prepareJob } from "../tasks/input/prepare";
import type { ReadyJob } from "./job";
import type { Observer } from "./observer";
import { withPlan } from "./planned-site";
import { refuseIfClosed } from "./refusals";
import { taskFinder, viewIfStored } from "./stored-session";

export interface ParallelRequest {
  sessionId?: string;
  job: DraftJob;
  /** These win over the job's own `defaults` and settings. */
  options?: TaskOptions;
  settings?: JobSettings;
}

/** Many tasks, with one exit code for all. */
export async function prepareParallel(
  site: ConfiguredSite,
  request: ParallelRequest,
  observer: Observer,
): Promise<ReadyJob> {
  const { sessionId, job: given, options = {}, settings: overrides = {} } = request;
  const { concurrency = given.settings.concurrency, failFast = given.settings.failFast } = overrides;
  const settings = { ...given.settings, concurrency, failFast, land: given.settings.land ?? overrides.land };
  const isInSession = taskFinder(site, sessionId);
  const { notices, ...job } = await prepareJob(
    { ...given, settings, isInSession },
    options,
    withPlan(site, sessionId),
    defaultId,
  );
  for (const notice of notices) observer.notice(notice);
  return { ...job, exitRule: "job" };
}

/** For a dry run, which must be refused whenever the real one would be. */
export function refuseIfSessionIsClosed(site: ConfiguredSite, sessionId: string | undefined): void {
  const view = viewIfStored(site, sessionId);
  if (view) refuseIfClosed(view, site);
}

function defaultId({ agent, run }: Draft, index: number): string {
  return `${agent ?? (run ? "run" : "agent")}-${index}`;
}
