import type { Command } from "commander";
import { EXIT } from "../../errors";
import { cancel } from "../../session/cancel";
import { folderOfSession, onRun } from "../command";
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
  const survivors = await cancel(folderOfSession(flags, sessionId), taskId);
  if (flags.json) printJson({ sessionId, taskId: taskId ?? null, survivors });
  if (survivors.length > 0) say(`could not stop ${describeProcesses(survivors)}`);
  else
    say(
      taskId === undefined
        ? `session ${sessionId} is closed, and nothing is left running`
        : `task ${taskId} is stopped`,
    );
  return survivors.length > 0 ? EXIT.error : EXIT.ok;
}
