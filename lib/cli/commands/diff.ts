import type { Command } from "commander";
import { diff, type TaskDiff } from "../../operations/diff";
import { onRun, siteOf } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { mayBeTerminal, printJson, STDOUT, say, send } from "../output";
import { plainText } from "../plain-text";

interface DiffFlags extends ReportFlags {
  stat?: boolean;
}

export function define(command: Command): void {
  command
    .description("show the work in a session's worktrees, finished or not")
    .argument("<session>")
    .argument("[task]")
    .option("--stat", "only the names of the files, and how much has changed in each");
  const examples = ["oma agent diff release-7 --stat", "oma agent diff release-7 api | git apply"];
  onRun(addReportOptions(command), examples, diffCommand);
}

async function diffCommand(flags: DiffFlags, sessionId: string, task: string | undefined): Promise<number> {
  const { tasks, exitCode } = await diff(siteOf(flags), { sessionId, task, format: flags.stat ? "stat" : "patch" });
  if (flags.json) {
    printJson({
      sessionId,
      tasks: tasks.map((one) => ({ ...one, patch: String(one.patch), error: one.error ?? null })),
    });
  } else if (tasks.length === 0) {
    say(`no task${task === undefined ? "" : ` ${task}`} of session ${sessionId} has a worktree`);
  } else {
    for (const one of tasks) print(one);
  }
  return exitCode;
}

/** A patch keeps its bytes, unless they could drive a terminal. `git apply` passes over the headings. */
function print({ id, state, patch, error }: TaskDiff): void {
  if (error) say(`cannot read the work of task ${id}: ${error}`);
  else if (patch.length === 0) say(`task ${id} (${state}) has changed nothing`);
  else
    for (const part of [`# task ${id} (${state})\n`, patch])
      send(STDOUT, mayBeTerminal(STDOUT) ? plainText(String(part)) : part);
}
