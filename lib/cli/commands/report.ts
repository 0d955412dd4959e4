import { type Command, Option } from "commander";
import { EXIT, OmaError } from "../../errors";
import { type SessionReport, sessionReport } from "../../inspect/report";
import { viewSession } from "../../session/view";
import { folderOfSession, onRun } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, STDOUT, say, send } from "../output";
import { reportLines } from "../report/text";
import { writeReport } from "../report/write";

const FORMATS = {
  html: async (): Promise<Render> => (await import("../report/page")).reportPage,
  markdown: async (): Promise<Render> => (await import("../report/markdown")).reportMarkdown,
  junit: async (): Promise<Render> => (await import("../report/junit")).reportJunit,
};

type Render = (report: SessionReport) => string;
type Format = keyof typeof FORMATS;
/** A file, or with `true` or "-" stdout. */
type Flags = ReportFlags & Partial<Record<Format, string | true>>;

export function define(command: Command): void {
  command
    .description("show where a session's time went")
    .argument("<session>")
    .addOption(new Option("--html [file]", "one page with a timeline, to the file or to stdout").conflicts("json"))
    .option("--markdown", "a summary on stdout, fit for $GITHUB_STEP_SUMMARY")
    .option("--junit <file>", "JUnit XML with a test case for each task; - for stdout");
  const examples = [
    "oma agent report release-7",
    "oma agent report release-7 --html report.html",
    'oma agent report release-7 --junit junit.xml --markdown >>"$GITHUB_STEP_SUMMARY"',
  ];
  onRun(addReportOptions(command), examples, report);
}

async function report(flags: Flags, id: string): Promise<number> {
  const formats = (Object.keys(FORMATS) as Format[]).filter((format) => flags[format] !== undefined);
  const isForStdout = (format: Format): boolean => flags[format] === true || flags[format] === "-";
  const onStdout = [...(flags.json ? ["json"] : []), ...formats.filter(isForStdout)];
  if (onStdout.length > 1) throw new OmaError(`--${onStdout.join(" and --")} cannot share stdout`);

  const found = sessionReport(viewSession(folderOfSession(flags, id)));
  if (flags.json) printJson(found);
  else if (formats.length === 0) printLines(reportLines(found));
  for (const format of formats) {
    const text = (await FORMATS[format]())(found);
    if (isForStdout(format)) send(STDOUT, text);
    else {
      writeReport(String(flags[format]), text);
      say(`wrote ${flags[format]}`);
    }
  }
  return EXIT.ok;
}
