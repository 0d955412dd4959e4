import type { Command } from "commander";
import { EXIT } from "../../errors";
import { readSession } from "../../journal/journal";
import { findSessionFolder } from "../../journal/store/locations";
import { cancel } from "../../recover/cancel";
import { onRun, projectOf } from "../command";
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
  const project = projectOf(flags);
  const folder = findSessionFolder(project, sessionId);
  const success =
    taskId === undefined ? `session ${sessionId} is closed, and nothing is left running` : describeEnd(folder, taskId);
  const survivors = await cancel(project, folder, taskId);
  if (flags.json) printJson({ sessionId, taskId: taskId ?? null, survivors });
  say(survivors.length > 0 ? `could not stop ${describeProcesses(survivors)}` : success);
  return survivors.length > 0 ? EXIT.error : EXIT.ok;
}

function describeEnd(folder: string, taskId: string): string {
  const outcome = readSession(folder).tasks.get(taskId)?.finish?.outcome;
  return outcome ? `task ${taskId} had already ended as ${outcome}` : `task ${taskId} is stopped`;
}
