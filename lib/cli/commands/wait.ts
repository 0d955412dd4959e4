import type { Command } from "commander";
import { sessionStatus } from "../../inspect/status";
import { wait } from "../../operations/wait";
import { onRun, siteOf } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, STDERR } from "../output";
import { summaryLines } from "../summary/summary";

export function define(command: Command): void {
  command.description("wait until a session's work is over, and exit with its code").argument("<session>");
  const examples = ['session=$(oma agent parallel tasks.yaml --timeout 30m --no-wait); oma agent wait "$session"'];
  onRun(addReportOptions(command), examples, waitCommand);
}

async function waitCommand(flags: ReportFlags, id: string): Promise<number> {
  const { view, exitCode } = await wait(siteOf(flags), id);
  const status = sessionStatus(view);
  if (flags.json) printJson({ ...status, exitCode });
  else printLines(summaryLines(view, status), STDERR);
  return exitCode;
}
