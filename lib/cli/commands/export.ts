import type { Command } from "commander";
import { exportSession } from "../../operations/export";
import { onRun, siteOf } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, say } from "../output";
import { plural } from "../plain-text";
import { reportJunit } from "../report/junit";
import { reportMarkdown } from "../report/markdown";
import { reportPage } from "../report/page";

export function define(command: Command): void {
  command
    .description("copy a session's reports, logs, answers and patches into a folder")
    .argument("<session>")
    .argument("<folder>", "made if it is missing");
  onRun(addReportOptions(command), ["oma agent export release-7 artifacts/oma"], exportCommand);
}

async function exportCommand(flags: ReportFlags, sessionId: string, folder: string): Promise<number> {
  const documents = { "report.md": reportMarkdown, "report.html": reportPage, "junit.xml": reportJunit };
  const { exitCode, ...exported } = await exportSession(siteOf(flags), { sessionId, folder, documents });
  for (const error of exported.errors) say(error);
  if (flags.json) printJson(exported);
  else say(`wrote ${plural(exported.files.length, "file")} to ${exported.folder}`);
  return exitCode;
}
