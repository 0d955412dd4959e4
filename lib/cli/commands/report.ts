import { writeFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { EXIT, errorMessage, OmaError } from "../../errors";
import { sessionReport } from "../../inspect/report";
import { PRIVATE_FILE } from "../../journal/store/locations";
import { viewSession } from "../../session/view";
import { folderOfSession, onRun } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, STDOUT, say, send } from "../output";
import { reportLines } from "../report/text";

export function define(command: Command): void {
  command
    .description("show where a session's time went")
    .argument("<session>")
    .addOption(new Option("--html [file]", "one page with a timeline, to the file or to stdout").conflicts("json"));
  onRun(
    addReportOptions(command),
    ["oma agent report release-7", "oma agent report release-7 --html report.html"],
    report,
  );
}

async function report(flags: ReportFlags & { html?: string | true }, id: string): Promise<number> {
  const folder = folderOfSession(flags, id);
  const found = sessionReport(viewSession(folder));
  if (flags.json) printJson(found);
  else if (flags.html === undefined) printLines(reportLines(found));
  else deliver((await import("../report/page")).reportPage(found), flags.html);
  return EXIT.ok;
}

function deliver(page: string, file: string | true): void {
  if (file === true || file === "-") {
    send(STDOUT, page);
    return;
  }
  try {
    // It quotes the logs, which are private too.
    writeFileSync(file, page, { mode: PRIVATE_FILE });
  } catch (error) {
    throw new OmaError(`cannot write the report to ${file}: ${errorMessage(error)}`);
  }
  say(`wrote ${file}`);
}
