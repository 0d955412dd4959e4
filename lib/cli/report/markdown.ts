// The report as GitHub Flavored Markdown. Whatever oma did not word itself is code, where no tag, link or mention works.
import type { SessionReport } from "../../inspect/report";
import { oneLine, plural } from "../plain-text";
import { describeUsage } from "../summary/agent";
import { describeTally } from "../summary/summary";
import { answerOf, doubtsOf, isUnfinished, reportEntriesOf, reportedOutcomeOf, type TaskEntry } from "./evidence";
import { describeOutcome, duration, notesOn } from "./wording";

/** GitHub drops a step's summary if it is over 1 MiB. These leave room for what else the step writes. */
const TABLE_BYTES = 200_000;
const DETAILS_BYTES = 600_000;
const MAX_QUOTE_LENGTH = 8000;

export function reportMarkdown(report: SessionReport): string {
  const { sessionId, tasks, usage } = report;
  const all = reportEntriesOf(report);
  const entries = [...all.filter(({ task }) => isUnfinished(task)), ...all.filter(({ task }) => !isUnfinished(task))];
  const nameOf = (entry: TaskEntry): string =>
    code(`${entry.sessionId === sessionId ? "" : `${entry.sessionId}/`}${entry.task.id}`);
  const rows = asManyAsFit(entries, (entry) => rowOf(nameOf(entry), entry), TABLE_BYTES);
  const details = asManyAsFit(entries, (entry) => detailsOf(nameOf(entry), entry), DETAILS_BYTES);
  const leftOut = entries.length - Math.min(rows.length, details.length);
  const doubts = doubtsOf(report).join("\n");
  const blocks = [
    `## Session ${code(sessionId)}: ${describeTally(tasks)}`,
    `${describeOutcome(report)}${describeUsage(usage, "; ")}.`,
    doubts && `**Needs a look:**\n\n${fenced(doubts)}`,
    rows.length > 0 &&
      [row(["Task", "State", "Attempts", "Time", "Spent", "Branch"]), row(Array(6).fill("---")), ...rows].join("\n"),
    ...details,
    leftOut > 0 && `Not shown in full: ${plural(leftOut, "task")}. \`oma agent export\` has them all.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function rowOf(name: string, { task, seconds }: TaskEntry): string {
  const { attempts, usage, worktree } = task;
  const shown = isUnfinished(task) ? `**${reportedOutcomeOf(task)}**` : reportedOutcomeOf(task);
  return row([
    name,
    shown,
    String(attempts),
    duration(seconds),
    describeUsage(usage),
    worktree ? code(worktree.branch) : "",
  ]);
}

function detailsOf(name: string, { task, tail }: TaskEntry): string {
  const [notes, answer] = [notesOn(task).join("\n"), answerOf(task)];
  const parts = [
    notes && fenced(notes),
    answer && `Answer:\n\n${fenced(answer)}`,
    tail && `End of the log:\n\n${fenced(tail)}`,
  ];
  return parts.some(Boolean) ? [`### ${name}: ${reportedOutcomeOf(task)}`, ...parts.filter(Boolean)].join("\n\n") : "";
}

/** The texts of as many entries as there is room for. */
function asManyAsFit(entries: TaskEntry[], textOf: (entry: TaskEntry) => string, maxBytes: number): string[] {
  const texts: string[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const text = textOf(entry);
    bytes += Buffer.byteLength(text);
    if (bytes > maxBytes) break;
    texts.push(text);
  }
  return texts;
}

/** In a table, a bar ends the cell even within code. */
function row(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

function code(text: string): string {
  const line = oneLine(text);
  const [ticks, padding] = [ticksAround(line, 1), line.includes("`") ? " " : ""];
  return `${ticks}${padding}${line}${padding}${ticks}`;
}

function fenced(text: string): string {
  const quote = text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text;
  const fence = ticksAround(quote, 3);
  return `${fence}text\n${quote}\n${fence}`;
}

/** More backticks than the text has in a row, so that it cannot close its own quotation. */
function ticksAround(text: string, atLeast: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((count, run) => Math.max(count, run.length + 1), atLeast));
}
