import type { ConfiguredSite } from "../config/call-site";
import type { JobSettings } from "../journal/task-spec";
import type { Draft, TaskOptions } from "../tasks/input/draft";
import { prepareJob } from "../tasks/input/prepare";
import type { ReadyJob } from "./job";
import type { Observer } from "./observer";
import { withPlan } from "./planned-site";
import { taskFinder } from "./stored-session";

export interface SpawnRequest {
  sessionId?: string;
  draft: Draft & { agent: string };
  options?: TaskOptions;
  land?: JobSettings["land"];
}

/** One agent, whose exit code is the job's. */
export async function prepareSpawn(site: ConfiguredSite, request: SpawnRequest, observer: Observer): Promise<ReadyJob> {
  const { sessionId, draft, options = {}, land } = request;
  const drafts = { drafts: [draft], settings: { land }, isInSession: taskFinder(site, sessionId) };
  const { notices, ...job } = await prepareJob(drafts, options, withPlan(site, sessionId), () => draft.agent);
  for (const notice of notices) observer.notice(notice);
  return { ...job, exitRule: "task" };
}
