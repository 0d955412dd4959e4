import { parse } from "node:path";
import { CommanderError } from "commander";
import { EXIT, errorCode, errorMessage, exitCodeOfError, OmaError } from "../errors";
import { shield } from "./dashed-text";
import { drained, lostOutput, say } from "./output";
import { createProgram } from "./program";
import { exit } from "./signals";

async function main(words: string[]): Promise<void> {
  try {
    const program = await createProgram(words);
    const takesFreeText = words[0] === "agent" && (words[1] === "spawn" || words[1] === "tell");
    await program.parseAsync(takesFreeText ? words.map(shield) : words, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
  }
  await drained();
  if (lostOutput()) {
    say(`cannot write to stdout: ${errorMessage(lostOutput())}`);
    process.exitCode ||= EXIT.error;
    await drained();
  }
  exit();
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.error;
  const isExpected = error instanceof OmaError || errorCode(error)?.match(/^E[A-Z]+$/);
  say(isExpected || !(error instanceof Error) ? errorMessage(error) : `internal error: ${error.stack}`);
  return exitCodeOfError(error);
}

const [, script = "", ...words] = process.argv;
void main(parse(script).name === "timeout" ? ["timeout", ...words] : words);
