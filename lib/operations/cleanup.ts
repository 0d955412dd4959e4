import type { CallSite } from "../config/call-site";
import { EXIT } from "../errors";
import { allSessions } from "../journal/store/locations";
import { type CleanupFinding, carryOutCleanup, type SessionSurvey, surveyCleanup } from "../recover/cleanup";
import { removePlaceholders } from "../vendors/claude/placeholders";
import { cleanUpJobs, surveyJobs } from "./remote-jobs";

export interface CleanupRequest {
  dryRun: boolean;
  /** Asked before anything is signalled. */
  confirm(doomed: CleanupFinding[]): Promise<boolean>;
}

export interface CleanupResult {
  processes: CleanupFinding[];
  errors: string[];
  exitCode: number;
}

/** Stops processes whose oma is gone or whose session is closed. Gives nothing if the caller declines. */
export async function cleanup(site: CallSite, { dryRun, confirm }: CleanupRequest): Promise<CleanupResult | undefined> {
  const survey = surveyCleanup(allSessions(site));
  const jobs = surveyJobs(survey);
  const findings = (): CleanupFinding[] => [
    ...survey.sessions.flatMap((session) => session.findings),
    ...jobs.map((job) => job.finding),
  ];
  if (!dryRun) {
    const doomed = findings().filter(({ action }) => action === "stop");
    if (doomed.length > 0 && !(await confirm(doomed))) return undefined;
    await Promise.all([carryOutCleanup(survey), cleanUpJobs(jobs, site)]);
    tidyAfterClaude(survey.sessions);
  }
  const [processes, { errors }] = [findings(), survey];
  const isLeft = !dryRun && processes.some(isUnconfirmed);
  return { processes, errors, exitCode: isLeft || errors.length > 0 ? EXIT.error : EXIT.ok };
}

/** Claude Code's sandbox leaves empty files behind when it is killed. Where an agent is still at work, they guard it. */
function tidyAfterClaude(sessions: SessionSurvey[]): void {
  const [vacated, busy] = [new Set<string>(), new Set<string>()];
  for (const { view, trees, findings } of sessions) {
    const isConfirmed = !findings.some(isUnconfirmed);
    for (const { start } of view.state.openTrees) {
      const task = start.vendor === "claude" ? view.state.tasks.get(start.task ?? "") : undefined;
      if (task) (isConfirmed && trees.has(start.tree) ? vacated : busy).add(task.worktree?.path ?? task.spec.workspace);
    }
  }
  for (const folder of vacated) if (!busy.has(folder)) removePlaceholders(folder);
}

function isUnconfirmed({ action }: CleanupFinding): boolean {
  return action === "survived" || action === "unreachable";
}
