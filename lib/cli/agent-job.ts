// How spawn, parallel, review and resume show their work.
import { formatDeadline } from "../config/time";
import { EXIT } from "../errors";
import { type SessionStatus, sessionStatus } from "../inspect/status";
import { type ReadyJob, runNewJob } from "../operations/job";
import type { Observer } from "../operations/observer";
import { supervise } from "../operations/supervise";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { SessionView } from "../session/view";
import { printFile } from "./copy-file";
import { describeBudget } from "./messages";
import { cliObserver } from "./observer";
import type { BudgetFlags, ReportFlags } from "./options";
import { printJson, printLines, STDERR, STDOUT, say } from "./output";
import { showProgress } from "./progress";
import { summaryLines } from "./summary/summary";

export interface JobFlags extends BudgetFlags, ReportFlags {
  /** False with --no-wait. */
  wait?: boolean;
}

export const jobObserver: Observer = {
  ...cliObserver,
  onWork(session) {
    say(describeBudget(session));
    return showProgress(session);
  },
};

/** A single agent's answer goes to stdout. */
export async function runAgentJob(request: OpenRequest, job: ReadyJob, flags: JobFlags): Promise<number> {
  if (flags.wait === false) return runDetached(request, job, flags);
  const { session, taskIds, exitCode } = await supervise(request, jobObserver, (session) =>
    runNewJob(session, job, jobObserver),
  );
  const status = summarise(session, taskIds);
  const answer = job.exitRule === "task" ? status.tasks[0]?.answer : undefined;
  if (flags.json) printJson({ ...status, exitCode });
  else if (answer) await printFile(answer, STDOUT);
  return exitCode;
}

async function runDetached(request: OpenRequest, job: ReadyJob, { json }: JobFlags): Promise<number> {
  const { detach } = await import("../operations/detach");
  const { session, taskIds } = await detach(request, job, cliObserver);
  say(`${describeBudget(session)}; "oma agent wait ${session.id}" gives its exit code`);
  const deadline = formatDeadline(session.state.deadline?.time) ?? null;
  if (json) printJson({ sessionId: session.id, deadline, tasks: taskIds.map((id) => ({ id })) });
  else printLines([session.id]);
  return EXIT.ok;
}

/** Prints the closing summary of a job's tasks, and returns their status. */
export function summarise(session: Session, taskIds: string[]): SessionStatus {
  const view = new SessionView(session.folder, session.state, session.clock.now());
  const status = sessionStatus(view, taskIds);
  printLines(["", ...summaryLines(view, status)], STDERR);
  return status;
}
