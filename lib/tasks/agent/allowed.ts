import type { TaskSpec } from "../../journal/task-spec";
import { describeCommand } from "../../process/program";

/** A run of text with no `;`, `&`, `|` or line end, other than in quotes, in `$(…)` or in a redirection. */
const SIMPLE_COMMAND = /(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|[<>]&|&>|[^;&|\n])+/gs;
/** From the first redirection on, unless a quote follows, which may enclose it. */
const REDIRECTIONS = /\s(?:\d?[<>]|&>)[^'"]*$/;
/** Some CLIs match a command without the variables that it sets, and some with them. */
const ASSIGNMENTS = /^(?:\w+=[^\s'"]*\s+)+/;
/** Users write the CLIs' own wildcards out of habit. */
const ANY_ARGUMENTS = /[ :]\*$/;

/** The task's checks and its `allow` list. The CLIs judge each part of a compound command alone. */
export function allowedCommands({ checks = [], allow = [] }: TaskSpec): string[] {
  const lines = [...checks.map(({ command }) => describeCommand(command)), ...allow];
  const parts = lines.flatMap((line) => line.match(SIMPLE_COMMAND) ?? []);
  const commands = parts.map((part) => part.replace(REDIRECTIONS, "").trim().replace(ANY_ARGUMENTS, ""));
  const spellings = commands.flatMap((command) => [command, command.replace(ASSIGNMENTS, "")]);
  return [...new Set(spellings)].filter((command) => command !== "" && !command.startsWith("#"));
}
