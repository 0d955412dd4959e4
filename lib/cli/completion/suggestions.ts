import { basename } from "node:path";
import type { Command, Option } from "commander";
import { locateSite } from "../../config/call-site";
import { faultInName } from "../../journal/names";
import { sessionsOf } from "../../journal/store/locations";
import { BUILT_IN_VENDORS } from "../../vendors/registry";

export interface Suggestion {
  value: string;
  description: string;
}

/** Where the cursor stands in the tree of commands. */
interface Position {
  command: Command;
  operands: number;
  /** The flag whose value comes next. */
  pending?: Option;
  projectRoot?: string;
}

/** `words` are those after `oma`; the last is being typed. With no suggestion, the shell offers files. */
export function complete(program: Command, words: string[]): Suggestion[] {
  // Bash makes three words of --flag=value.
  const typed = words.at(-1) === "=" ? "" : (words.at(-1) ?? "");
  const position = walk(
    program,
    words.slice(0, -1).filter((word) => word !== "="),
  );
  return position ? suggestionsAt(position, typed).filter(({ value }) => value.startsWith(typed)) : [];
}

/** Nothing once the words belong to another program. */
function walk(program: Command, words: string[]): Position | undefined {
  const position: Position = { command: program, operands: 0 };
  for (const word of words) {
    const { command, pending } = position;
    const below = command.commands.find((one) => one.name() === word);
    if (pending) {
      if (pending.long === "--project-root") position.projectRoot = word;
      position.pending = undefined;
    } else if (word === "--") return undefined;
    else if (word.startsWith("-")) position.pending = valueFlag(command, word);
    else if (below) position.command = below;
    else if (command.name() === "run") return undefined;
    else if (word !== "help") position.operands++;
  }
  return position;
}

function suggestionsAt(position: Position, typed: string): Suggestion[] {
  const { command, operands, pending } = position;
  const valuesOf = (name: string, choices: string[] | undefined, prefix = ""): Suggestion[] =>
    (choices ?? knownValues(name, position)).map((value) => ({ value: prefix + value, description: "" }));
  if (pending) return valuesOf(pending.name(), pending.argChoices);

  const joined = typed.includes("=") ? valueFlag(command, typed.slice(0, typed.indexOf("="))) : undefined;
  if (joined) return valuesOf(joined.name(), joined.argChoices, `${joined.long}=`);
  const help = command.createHelp();
  if (typed.startsWith("-")) {
    return help.visibleOptions(command).flatMap(({ long, description }) => (long ? { value: long, description } : []));
  }
  const argument = command.registeredArguments[operands];
  if (argument) return valuesOf(argument.name(), argument.argChoices);
  const commands = operands === 0 ? help.visibleCommands(command) : [];
  return commands.map((one) => ({ value: one.name(), description: one.description() }));
}

function valueFlag(command: Command, word: string): Option | undefined {
  return command.options.find(({ long, short, required }) => required && (word === long || word === short));
}

function knownValues(name: string, { projectRoot }: Position): string[] {
  if (name === "vendor" || name === "fallback-vendors") return BUILT_IN_VENDORS.map((vendor) => vendor.name);
  if (name !== "session" && name !== "session-id") return [];
  const folders = sessionsOf(locateSite(process.cwd(), process.env, projectRoot));
  // Bash puts a suggestion on the command line unquoted, and anything may have made a folder here.
  return folders.map((folder) => basename(folder)).filter((id) => !faultInName(id));
}
