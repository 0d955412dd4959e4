import type { Command } from "commander";
import { EXIT } from "../../errors";
import { allStores, sessionFoldersIn } from "../../journal/store/locations";
import { type CleanupSurvey, carryOutCleanup, type Finding, surveyCleanup } from "../../recover/cleanup";
import { onRun, projectOf } from "../command";
import { confirm } from "../confirm";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, say } from "../output";
import { oneLine, plural, table } from "../plain-text";

interface CleanupFlags extends ReportFlags {
  dryRun?: boolean;
  yes?: boolean;
}

export function define(command: Command): void {
  command
    .description("stop processes whose oma is gone or whose session is closed; deletes nothing")
    .option("--dry-run", "list them, and signal nothing")
    .option("-y, --yes", "do not ask first on a terminal");
  onRun(addReportOptions(command), ["oma cleanup --dry-run", "oma cleanup -y"], cleanup);
}

async function cleanup(flags: CleanupFlags): Promise<number> {
  const survey = surveyCleanup(allStores(projectOf(flags)).flatMap(sessionFoldersIn));
  if (!flags.dryRun) {
    const doomed = findingsOf(survey).filter(({ action }) => action === "stop");
    const question = [...tabulate(doomed), `Stop ${plural(doomed.length, "process")}?`];
    if (doomed.length > 0 && !flags.yes && !(await confirm(question))) return EXIT.failed;
    await carryOutCleanup(survey);
  }

  const processes = findingsOf(survey);
  if (flags.json) printJson({ dryRun: flags.dryRun === true, processes, errors: survey.errors });
  else if (processes.length > 0) printLines(tabulate(processes));
  else say("nothing is left running");
  for (const error of survey.errors) say(error);
  const isUnconfirmed =
    !flags.dryRun && processes.some(({ action }) => action === "survived" || action === "unreachable");
  return isUnconfirmed || survey.errors.length > 0 ? EXIT.error : EXIT.ok;
}

function findingsOf(survey: CleanupSurvey): Finding[] {
  return survey.sessions.flatMap(({ findings }) => findings);
}

function tabulate(findings: Finding[]): string[] {
  const rows = findings.map(({ pid, action, session, reason, command }) => [
    String(pid),
    action,
    session,
    reason,
    oneLine(command),
  ]);
  return table([["PID", "ACTION", "SESSION", "WHY", "COMMAND"], ...rows]);
}
