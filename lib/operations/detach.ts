// --no-wait: a second oma process, in a session of its own, runs the job under the stored deadline.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { EXIT, errorMessage, exitCodeOfError, OmaError } from "../errors";
import { LOGS, PRIVATE_FILE } from "../journal/store/locations";
import { PACKAGE_ROOT } from "../package-root";
import { letChildrenOutliveLogin } from "../process/windows/login";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { admitOrRefuse, assignJob } from "../tasks/run/assignment";
import { type JobResult, type ReadyJob, runAssignedJob } from "./job";
import type { Observer } from "./observer";
import { supervise } from "./supervise";

interface Handover {
  request: OpenRequest;
  job: ReadyJob;
}

type Reply = { taskIds: string[] } | { error: string; exitCode: number };

/** Returns once the tasks have been assigned to the detached oma. */
export async function detach(
  request: OpenRequest,
  job: ReadyJob,
  observer: Observer,
): Promise<{ session: Session; taskIds: string[] }> {
  const { site, command, graceSeconds } = request;
  if (site.variables.OMA_EXECUTION_STATE) {
    throw new OmaError("--no-wait cannot be used under another oma, which would stop the detached work with its task");
  }
  return supervise(request, observer, async (session) => {
    await admitOrRefuse(session, () => []);
    const joining = { site, command, graceSeconds, caps: request.caps, folder: session.folder };
    const reply = await startDetachedOma(session, { request: joining, job });
    if ("error" in reply) throw new OmaError(reply.error, reply.exitCode);
    return { taskIds: reply.taskIds, exitCode: undefined };
  });
}

function startDetachedOma(session: Session, handover: Handover): Promise<Reply> {
  const logPath = join(session.folder, LOGS, `oma-${session.ownerId}.log`);
  const log = openSync(logPath, "a", PRIVATE_FILE);
  letChildrenOutliveLogin();
  const detached = spawn(process.execPath, [join(PACKAGE_ROOT, "bin", "oma.js"), "agent", "detached"], {
    cwd: session.site.cwd,
    env: session.site.variables,
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
    windowsHide: true,
    // JSON would lose the Maps in the config.
    serialization: "advanced",
  });
  closeSync(log);
  return new Promise((resolve) => {
    const fail = (cause: unknown): void =>
      resolve({ error: `the detached oma failed (${errorMessage(cause)}); see ${logPath}`, exitCode: EXIT.error });
    detached.once("message", resolve).once("error", fail).once("close", fail);
    detached.send(handover);
  });
}

/** The other end of `detach`. */
export async function workDetached(observer: Observer): Promise<JobResult & { session: Session }> {
  if (!process.send) throw new OmaError("this command is started by --no-wait, not by hand");
  const { request, job } = await new Promise<Handover>((resolve) => process.once("message", resolve));
  let hasReplied = false;
  const reply = (message: Reply): Promise<unknown> => {
    hasReplied = true;
    return new Promise((sent) => process.send?.(message, sent));
  };
  try {
    return await supervise(request, observer, async (session) => {
      const assigned = await assignJob(session, job);
      await reply({ taskIds: assigned.specs.map(({ id }) => id) });
      return runAssignedJob(session, assigned, job.exitRule, observer);
    });
  } catch (error) {
    if (!hasReplied) await reply({ error: errorMessage(error), exitCode: exitCodeOfError(error) });
    throw error;
  }
}
