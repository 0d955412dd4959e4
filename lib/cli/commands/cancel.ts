import type { Command } from "commander";
import { cancel } from "../../operations/cancel";
import { onRun, siteOf } from "../command";
import { describeProcesses } from "../messages";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, say } from "../output";

export function define(command: Command): void {
  command
    .description("close a session, or stop one task; returns when the processes are gone")
    .argument("<session>")
    .argument("[task]");
  onRun(addReportOptions(command), ["oma agent cancel release-7", "oma agent cancel release-7 docs"], cancelCommand);
}

async function cancelCommand(flags: ReportFlags, sessionId: string, taskId: string | undefined): Promise<number> {
  const { survivors, earlierOutcome, exitCode } = await cancel(siteOf(flags), sessionId, taskId);
  if (flags.json) printJson({ sessionId, taskId: taskId ?? null, survivors });
  if (survivors.length > 0) say(`could not stop ${describeProcesses(survivors)}`);
  else if (taskId === undefined) say(`session ${sessionId} is closed, and nothing is left running`);
  else say(earlierOutcome ? `task ${taskId} had already ended as ${earlierOutcome}` : `task ${taskId} is stopped`);
  return exitCode;
}
