import { type Command, Option } from "commander";
import { didYouMean } from "../../config/spelling";
import { EXIT, OmaError } from "../../errors";
import { isBusy } from "../../inspect/activity";
import { Journal } from "../../journal/journal";
import { delay } from "../../process/wait";
import { type SessionView, viewJournal } from "../../session/view";
import { folderOfSession, onRun } from "../command";
import { JsonFormat, RawFormat, TextFormat } from "../logs/formats";
import { LogPrinter } from "../logs/log-printer";
import { addReportOptions, type ReportFlags } from "../options";
import { isBroken, STDOUT, say } from "../output";

interface LogsFlags extends ReportFlags {
  follow?: boolean;
  raw?: boolean;
}

const FOLLOW_INTERVAL_MS = 100;

export function define(command: Command): void {
  command
    .description("show what a session's agents, commands and checks have written")
    .argument("<session>")
    .argument("[task]")
    .option("-f, --follow", "go on until the work is over")
    .addOption(new Option("--raw", "the bytes as they were written, escape codes included").conflicts("json"));
  const examples = [
    "oma agent logs release-7 -f",
    "oma agent logs release-7 api",
    "oma agent logs release-7 api --json | jq -r 'select(.type == \"tool\").text'",
  ];
  onRun(addReportOptions(command), examples, logs);
}

async function logs(flags: LogsFlags, id: string, task: string | undefined): Promise<number> {
  const { follow = false, raw, json } = flags;
  const folder = folderOfSession(flags, id);
  const format = raw ? new RawFormat() : json ? new JsonFormat() : new TextFormat();
  const printer = new LogPrinter({ folder, task, follow }, format);
  const journal = new Journal(folder, "read");
  try {
    while (!isBroken(STDOUT)) {
      const isLast = !isAtWork(viewJournal(journal), id, task) || !follow;
      // What a command wrote just before it left.
      if (isLast) journal.refresh();
      await printer.catchUp(journal.state, { isLast });
      if (isLast) break;
      await delay(FOLLOW_INTERVAL_MS);
    }
  } finally {
    journal.close();
  }
  if (printer.count === 0) say(`no logs: ${whyNoLogs(journal, task)}`);
  return EXIT.ok;
}

function isAtWork(view: SessionView, session: string, id: string | undefined): boolean {
  if (id === undefined) return isBusy(view, { variables: process.env });
  const task = view.state.tasks.get(id);
  if (task) return view.isTaken(task);
  const hint = didYouMean(id, [...view.state.tasks.keys()]) || `; "oma agent status ${session}" lists them`;
  throw new OmaError(`no task "${id}" in session ${session}${hint}`);
}

function whyNoLogs({ state }: Journal, task: string | undefined): string {
  const steps = task === undefined ? state.trees.size : state.tasks.get(task)?.trees.length;
  return steps ? "the output went straight to the caller" : "oma has started nothing";
}
