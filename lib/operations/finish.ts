import { resolve } from "node:path";
import { findSessionFolder } from "../journal/store/locations";
import type { TaskSpec } from "../journal/task-spec";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { findRun, finishRun, sessionOfRun } from "../tasks/manual/begun";
import { type Claim, readClaim } from "../tasks/manual/claim";
import type { Verdict } from "../tasks/run/verdict";
import type { Observer } from "./observer";
import { supervise } from "./supervise";

export interface FinishRequest extends OpenRequest {
  runId: string;
  claimPath: string;
}

export interface Finished {
  session: Session;
  spec: TaskSpec;
  claim: Claim;
  verdict: Verdict;
  exitCode: number;
}

/** Closes a begun run, and judges its claim by its checks. */
export function finish(request: FinishRequest, observer: Observer): Promise<Finished> {
  const { site, runId } = request;
  const folder = findSessionFolder(site, sessionOfRun(runId));
  const claim = readClaim(resolve(site.cwd, request.claimPath));
  return supervise({ ...request, folder }, observer, async (session) => {
    const { spec } = findRun(session, runId);
    const verdict = await finishRun(session, runId, claim);
    return { spec, claim, verdict, exitCode: verdict.exitCode };
  });
}
