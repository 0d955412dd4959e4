import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import { drained, printLines, STDERR } from "./output";

/** Shows the lines and asks the last. Where there is nobody to ask, the answer is yes. */
export async function confirm(lines: string[]): Promise<boolean> {
  if (!isatty(0) || !isatty(STDERR)) return true;
  printLines(lines.slice(0, -1), STDERR);
  await drained();
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((done) => terminal.once("close", () => done("")));
  const answer = await Promise.race([terminal.question(`${lines.at(-1)} [y/N] `).catch(() => ""), closed]);
  terminal.close();
  return /^y/i.test(answer.trim());
}
