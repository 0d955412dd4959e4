// What spawn, parallel, review and resume have in common.
import type { Config } from "../config/config";
import { type SessionStatus, sessionStatus } from "../inspect/status";
import type { Session } from "../session/session";
import { SessionView } from "../session/view";
import { Plan } from "../tasks/input/plan";
import type { Surroundings } from "../tasks/input/prepare";
import { assignJob, type NewJob } from "../tasks/run/assignment";
import { exitCodeOfJob, type Job, type RunOptions, runJob } from "../tasks/run/engine";
import { printFile } from "./copy-file";
import { describeBudget } from "./messages";
import type { BudgetFlags, ReportFlags } from "./options";
import { printJson, printLines, STDERR, STDOUT, say } from "./output";
import { showProgress } from "./progress";
import { summaryLines } from "./summary";
import { openRequest, type Setting, supervise } from "./supervise";

export interface JobFlags extends BudgetFlags, ReportFlags {
  /** False with --no-wait. */
  wait?: boolean;
}

export function surroundingsOf({ project, config }: Setting, sessionId: string | undefined): Surroundings {
  const cwd = process.cwd();
  return { cwd, config, plan: new Plan(project.root ?? cwd, sessionId ?? process.env.OMA_SESSION_ID) };
}

/** `own` is for a single agent: its exit code is the command's, and its answer goes to stdout. */
export async function runAgentJob(
  command: string,
  setting: Setting,
  flags: JobFlags,
  job: NewJob & { notices: string[] },
  { own }: { own: boolean },
): Promise<number> {
  const request = openRequest(command, setting, flags);
  for (const notice of job.notices) say(notice);
  if (flags.wait === false) return (await import("./detach")).detach({ request, job, own }, flags);

  let claimed: Job = job;
  const { session, exitCode } = await supervise(request, async (session) => {
    claimed = await assignJob(session, job);
    return runAssigned(session, claimed, { config: setting.config, own });
  });
  const status = summarise(session, claimed);
  const answer = own ? status.tasks[0]?.answer : undefined;
  if (flags.json) printJson({ ...status, exitCode });
  else if (answer) await printFile(answer, STDOUT);
  return exitCode;
}

export async function runAssigned(
  session: Session,
  job: Job,
  options: RunOptions & { config: Config; own: boolean },
): Promise<number> {
  say(describeBudget(session));
  const stopShowing = showProgress(session);
  try {
    return exitCodeOfJob(session, await runJob(session, job, options), options);
  } finally {
    stopShowing();
  }
}

/** Prints the closing summary of a job's tasks, and returns their status. */
export function summarise(session: Session, { specs }: Pick<Job, "specs">): SessionStatus {
  const view = new SessionView(session.folder, session.state, session.now());
  const status = sessionStatus(
    view,
    specs.map(({ id }) => id),
  );
  printLines(["", ...summaryLines(view, status)], STDERR);
  return status;
}
