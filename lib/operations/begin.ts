import { EXIT } from "../errors";
import { checkName } from "../journal/names";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { noteUnplanned } from "../tasks/input/pitfalls";
import { specFromPlan } from "../tasks/input/prepare";
import { beginRun } from "../tasks/manual/begun";
import { offerClaimPath } from "../tasks/manual/claim-file";
import type { Observer } from "./observer";
import { withPlan } from "./planned-site";
import { supervise } from "./supervise";

export interface BeginRequest extends OpenRequest {
  agentId: string;
  taskId: string;
  workspace?: string;
}

export interface Begun {
  session: Session;
  runId: string;
  workspace: string;
  claimPath: string;
  exitCode: number;
}

/** Admits work that the caller does itself. */
export function begin(request: BeginRequest, observer: Observer): Promise<Begun> {
  const { agentId, taskId } = request;
  const site = withPlan(request.site, request.id);
  const spec = specFromPlan(checkName(taskId, "task id"), agentId, site, request.workspace);
  for (const notice of noteUnplanned(site.plan, taskId)) observer.notice(notice);
  return supervise(request, observer, async (session) => {
    const runId = await beginRun(session, spec);
    return { runId, workspace: spec.workspace, claimPath: offerClaimPath(session, runId), exitCode: EXIT.ok };
  });
}
