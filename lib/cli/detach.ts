// --no-wait: a second oma process, in a session of its own, runs the job under the stored deadline.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { formatDeadline } from "../config/time";
import { EXIT, errorMessage, exitCodeOfError, OmaError } from "../errors";
import { LOGS, PRIVATE_FILE } from "../journal/store/locations";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { admitOrRefuse, assignJob, type NewJob } from "../tasks/run/assignment";
import type { Job } from "../tasks/run/engine";
import { runAssigned, summarise } from "./agent-job";
import { describeBudget } from "./messages";
import { printJson, printLines, say } from "./output";
import { supervise } from "./supervise";

interface Handover {
  request: OpenRequest;
  job: NewJob;
  own: boolean;
}

type Reply = { tasks: string[] } | { error: string; exitCode: number };

/** Returns once the other process has claimed the tasks. */
export async function detach(handover: Handover, { json }: { json?: boolean }): Promise<number> {
  if (process.env.OMA_EXECUTION_STATE) {
    throw new OmaError("--no-wait cannot be used under another oma, which would stop the detached work with its task");
  }
  await supervise(handover.request, async (session) => {
    await admitOrRefuse(session, () => []);
    const { project, config, command, graceSeconds } = handover.request;
    // The deadline too, for the journal may be deleted before the worker has read it.
    const deadline = session.state.deadline?.time;
    const request = { project, config, command, graceSeconds, deadline, folder: session.folder };
    const reply = await startWorker(session, { ...handover, request });
    if ("error" in reply) throw new OmaError(reply.error, reply.exitCode);

    say(`${describeBudget(session)}; "oma agent wait ${session.id}" gives its exit code`);
    const tasks = reply.tasks.map((id) => ({ id }));
    if (json) printJson({ sessionId: session.id, deadline: formatDeadline(deadline) ?? null, tasks });
    else printLines([session.id]);
    return undefined;
  });
  return EXIT.ok;
}

function startWorker(session: Session, handover: Handover): Promise<Reply> {
  const logPath = join(session.folder, LOGS, `oma-${session.ownerId}.log`);
  const log = openSync(logPath, "a", PRIVATE_FILE);
  const worker = spawn(process.execPath, [process.argv[1] ?? "", "agent", "detached"], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
    windowsHide: true,
  });
  closeSync(log);
  return new Promise((resolve) => {
    const fail = (cause: unknown): void =>
      resolve({ error: `the detached oma failed (${errorMessage(cause)}); see ${logPath}`, exitCode: EXIT.error });
    worker.once("message", resolve).once("error", fail).once("close", fail);
    worker.send(handover);
  });
}

export async function workDetached(): Promise<number> {
  if (!process.send) throw new OmaError("this command is started by --no-wait, not by hand");
  const { request, job, own } = await new Promise<Handover>((resolve) => process.once("message", resolve));
  const reply = (message: Reply): Promise<unknown> => new Promise((sent) => process.send?.(message, sent));
  let claimed: Job | undefined;
  try {
    const { session, exitCode } = await supervise(request, async (session) => {
      claimed = await assignJob(session, job);
      await reply({ tasks: claimed.specs.map(({ id }) => id) });
      return runAssigned(session, claimed, { config: request.config, own });
    });
    summarise(session, claimed ?? job);
    return exitCode;
  } catch (error) {
    if (!claimed) await reply({ error: errorMessage(error), exitCode: exitCodeOfError(error) });
    throw error;
  }
}
