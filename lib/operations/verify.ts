import { EXIT, OmaError } from "../errors";
import { findSessionFolder } from "../journal/store/locations";
import type { OpenRequest } from "../session/open";
import { findRun, type RecordedCheck, sessionOfRun, verifyRun } from "../tasks/manual/begun";
import type { Observer } from "./observer";
import { supervise } from "./supervise";

export interface VerifyRequest extends OpenRequest {
  runId: string;
  /** A check of the caller's own. Without one, the plan's required checks run. */
  argv?: string[];
}

/** Runs a begun run's checks, and records them. */
export function verify(
  request: VerifyRequest,
  observer: Observer,
): Promise<{ results: RecordedCheck[]; exitCode: number }> {
  const { site, runId, argv } = request;
  return supervise({ ...request, folder: findSessionFolder(site, sessionOfRun(runId)) }, observer, async (session) => {
    const task = findRun(session, runId);
    const checks = argv ? [{ command: argv }] : (task.spec.checks ?? []);
    if (checks.length === 0) throw new OmaError(`the plan gives task ${task.spec.id} no required_checks`);
    const results = await verifyRun(session, task, checks);
    const failed = results.findLast(({ verdict }) => verdict.outcome !== "completed");
    return { results, exitCode: failed?.verdict.exitCode ?? EXIT.ok };
  });
}
