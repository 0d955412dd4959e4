import type { CallSite } from "../config/call-site";
import { EXIT } from "../errors";
import { allSessions } from "../journal/store/locations";
import { carryOutCleanup, type Finding, surveyCleanup } from "../recover/cleanup";
import { cleanUpJobs, surveyJobs } from "./remote-jobs";

export interface CleanupRequest {
  dryRun: boolean;
  /** Asked before anything is signalled. */
  confirm(doomed: Finding[]): Promise<boolean>;
}

export interface CleanupResult {
  processes: Finding[];
  errors: string[];
  exitCode: number;
}

/** Stops processes whose oma is gone or whose session is closed. Gives nothing if the caller declines. */
export async function cleanup(site: CallSite, { dryRun, confirm }: CleanupRequest): Promise<CleanupResult | undefined> {
  const survey = surveyCleanup(allSessions(site));
  const jobs = surveyJobs(survey);
  const findings = (): Finding[] => [
    ...survey.sessions.flatMap((session) => session.findings),
    ...jobs.map((job) => job.finding),
  ];
  if (!dryRun) {
    const doomed = findings().filter(({ action }) => action === "stop");
    if (doomed.length > 0 && !(await confirm(doomed))) return undefined;
    await Promise.all([carryOutCleanup(survey), cleanUpJobs(jobs, site)]);
  }
  const [processes, { errors }] = [findings(), survey];
  const isUnconfirmed = !dryRun && processes.some(({ action }) => action === "survived" || action === "unreachable");
  return { processes, errors, exitCode: isUnconfirmed || errors.length > 0 ? EXIT.error : EXIT.ok };
}
