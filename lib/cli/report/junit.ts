// The report as JUnit XML, which CI systems show as test results: one suite, and a test case for each task.
import type { SessionReport } from "../../inspect/report";
import type { TaskStatus } from "../../inspect/status";
import { oneLine, plainText } from "../plain-text";
import { answerOf, doubtsOf, NOT_LANDED, reportEntriesOf, reportedOutcomeOf, type TaskEntry } from "./evidence";
import { notesOn } from "./wording";

type Result = "passed" | "failure" | "error" | "skipped";
type Attributes = Record<string, string | number>;

interface TestCase {
  result: Result;
  xml: string;
}

/** What XML 1.0 cannot hold even as a reference, once control characters are gone. */
const NOT_XML = /[\p{Surrogate}\ufffe\uffff]/gu;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function reportJunit(report: SessionReport): string {
  const { sessionId: name, elapsedSeconds, startedAt } = report;
  const cases = [...reportEntriesOf(report).map(taskCase), ...doubtCase(report)];
  const count = (wanted: Result): number => cases.filter(({ result }) => result === wanted).length;
  const totals = {
    name,
    tests: cases.length,
    failures: count("failure"),
    errors: count("error"),
    time: elapsedSeconds,
  };
  const start: Attributes = startedAt === null ? {} : { timestamp: startedAt.replace(/\.\d+Z$/, "") };
  const suite = parent(
    "testsuite",
    { ...totals, skipped: count("skipped"), ...start },
    cases.map(({ xml }) => xml),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${parent("testsuites", totals, [suite])}\n`;
}

/** Only `completed` passes. A task that never started is skipped, unless a limit kept it from starting. */
function resultOf(task: TaskStatus): Result {
  const [state, { startedAt }] = [reportedOutcomeOf(task), task];
  if (state === "completed") return "passed";
  if (startedAt === null && (state === "blocked" || state === "cancelled")) return "skipped";
  return ["failed", "partial", "blocked", "timeout", "quota", NOT_LANDED].includes(state) ? "failure" : "error";
}

function taskCase({ task, sessionId, seconds, tail = "" }: TaskEntry): TestCase {
  const [result, output] = [resultOf(task), [...notesOn(task), answerOf(task)].filter(Boolean).join("\n")];
  const message = oneLine(
    (reportedOutcomeOf(task) === NOT_LANDED ? task.landing?.reason : task.reason) ?? reportedOutcomeOf(task),
  );
  const children = [
    result !== "passed" &&
      leaf(result, result === "skipped" ? { message } : { message, type: reportedOutcomeOf(task) }, tail),
    output !== "" && leaf("system-out", {}, output),
  ].filter((child) => child !== false);
  return { result, xml: parent("testcase", { name: task.id, classname: sessionId, time: seconds }, children) };
}

/** A session with a survivor must not show as green. */
function doubtCase(report: SessionReport): TestCase[] {
  const doubts = doubtsOf(report);
  if (doubts.length === 0) return [];
  const error = leaf("error", { message: oneLine(doubts[0] ?? ""), type: "unconfirmed" }, doubts.join("\n"));
  return [{ result: "error", xml: parent("testcase", { name: "(session)", classname: report.sessionId }, [error]) }];
}

function parent(name: string, attributes: Attributes, children: string[]): string {
  return [`<${name}${attributesOf(attributes)}>`, ...children, `</${name}>`].join("\n");
}

function leaf(name: string, attributes: Attributes, text: string): string {
  return `<${name}${attributesOf(attributes)}>${escapeText(text)}</${name}>`;
}

function attributesOf(attributes: Attributes): string {
  return Object.entries(attributes)
    .map(([name, value]) => ` ${name}="${escapeText(String(value))}"`)
    .join("");
}

function escapeText(text: string): string {
  return plainText(text)
    .replace(NOT_XML, "\ufffd")
    .replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);
}
