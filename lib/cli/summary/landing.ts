import type { LandingStatus } from "../../inspect/landing";
import { readTail } from "../../session/logs";
import { oneLine, plainText } from "../plain-text";

const OUTPUT = { bytes: 4096, lines: 15 };
const SHORT_COMMIT_LENGTH = 10;

/** What a session's summary says of a task's landing. A task that never completed has said why already. */
export function describeLanding(task: { landing: LandingStatus | null; state: string }): string[] {
  const { landing, state } = task;
  if (!landing || state !== "completed") return [];
  const [account = "", ...output] = explainLanding(landing);
  if (landing.status !== "landed") return [`not landed: ${account}`, ...output];
  return landing.commit === null ? [] : [`landed ${account}`];
}

/** One line, and then the end of the output that explains a failure. */
export function explainLanding({ status, into, commit, reason, log }: LandingStatus): string[] {
  const place = status === "landed" && commit !== null && `on ${into} (${commit.slice(0, SHORT_COMMIT_LENGTH)})`;
  const account = oneLine([place, reason].filter(Boolean).join("; "));
  if (log === null) return [account];
  const output = plainText(outputOf(log)).split("\n").filter(Boolean).slice(-OUTPUT.lines);
  return [account, ...output.map((line) => `| ${line}`), `log: ${log}`];
}

export function outputOf(log: string): string {
  return readTail(log, OUTPUT.bytes);
}
