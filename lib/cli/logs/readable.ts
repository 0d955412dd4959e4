// Steps and their output, in words.
import { formatDuration } from "../../config/time";
import type { TreeRecord } from "../../journal/trees";
import { plainText } from "../plain-text";
import type { Entry } from "./step-log";

/** What stands before an entry's first line, and before its others. */
const MARGINS: Record<Entry["type"], [string, string]> = {
  output: ["", ""],
  stderr: ["stderr: ", "stderr: "],
  text: ["", ""],
  tool: ["> ", "> "],
  "tool-output": ["    ", "    "],
  notice: ["note: ", "      "],
  error: ["error: ", "       "],
};

/** `prefix` stands before every line. With `continues`, the first line has been begun already. */
export function readable({ type, text }: Entry, prefix = "", continues = false): string {
  // A progress bar's states become lines.
  const lines = plainText(text.includes("\r") ? text.replace(/\r+\n?/g, "\n") : text);
  const body = type === "output" || type === "stderr" ? lines : `${lines.trimEnd()}\n`;
  const [first, other] = MARGINS[type];
  const indented = prefix + other === "" ? body : body.replace(/\n(?!$)/g, () => `\n${prefix}${other}`);
  return continues || body === "" ? indented : prefix + first + indented;
}

/** `exit 1 after 12s`, for a step that has ended badly. */
export function describeFailure({ start, end, exitedAt }: TreeRecord): string | undefined {
  if (!end || exitedAt !== undefined || !(end.stop || end.exitCode)) return undefined;
  return `${end.stop ? `stopped (${end.stop})` : `exit ${end.exitCode}`} after ${formatDuration(end.at - start.at)}`;
}
