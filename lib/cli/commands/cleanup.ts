import type { Command } from "commander";
import { EXIT } from "../../errors";
import { cleanup } from "../../operations/cleanup";
import type { CleanupFinding } from "../../recover/cleanup";
import { onRun, siteOf } from "../command";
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
  onRun(addReportOptions(command), ["oma cleanup --dry-run", "oma cleanup -y"], cleanupCommand);
}

async function cleanupCommand(flags: CleanupFlags): Promise<number> {
  const dryRun = flags.dryRun === true;
  const ask = async (doomed: CleanupFinding[]): Promise<boolean> =>
    flags.yes === true || confirm([...tabulate(doomed), `Stop ${plural(doomed.length, "process")}?`]);
  const result = await cleanup(siteOf(flags), { dryRun, confirm: ask });
  if (!result) return EXIT.failed;

  const { processes, errors } = result;
  if (flags.json) printJson({ dryRun, processes, errors });
  else if (processes.length > 0) printLines(tabulate(processes));
  else if (errors.length === 0) say("nothing is left running");
  for (const error of errors) say(error);
  return result.exitCode;
}

function tabulate(findings: CleanupFinding[]): string[] {
  const rows = findings.map(({ pid, action, session, reason, command }) => [
    pid === 0 ? "-" : String(pid),
    action,
    session,
    reason,
    oneLine(command),
  ]);
  return table([["PID", "ACTION", "SESSION", "WHY", "COMMAND"], ...rows]);
}
