import type { Command } from "commander";
import { sessionStatus } from "../../inspect/status";
import { exitCodeOfSession, waitForSession } from "../../inspect/wait";
import { folderOfSession, onRun } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, STDERR } from "../output";
import { summaryLines } from "../summary";

export function define(command: Command): void {
  command.description("wait until a session's work is over, and exit with its code").argument("<session>");
  const examples = ['session=$(oma agent parallel tasks.yaml --timeout 30m --no-wait); oma agent wait "$session"'];
  onRun(addReportOptions(command), examples, wait);
}

async function wait(flags: ReportFlags, id: string): Promise<number> {
  const view = await waitForSession(folderOfSession(flags, id));
  const [status, exitCode] = [sessionStatus(view), exitCodeOfSession(view)];
  if (flags.json) printJson({ ...status, exitCode });
  else printLines(summaryLines(view, status), STDERR);
  return exitCode;
}
