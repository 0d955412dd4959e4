import { Command } from "commander";
import { version } from "../../package.json";
import { OmaError } from "../errors";
import type { CommandModule } from "./command";
import { acceptOutputFlag, explainForeignCommand, explainForeignFlag } from "./oh-my-agent";
import { addProjectOption } from "./options";
import { STDERR, STDOUT, send } from "./output";
import { plainText } from "./plain-text";

/** In the order of the help. */
const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  run: () => import("./commands/run"),
  timeout: () => import("./commands/timeout"),
  "agent spawn": () => import("./commands/spawn"),
  "agent parallel": () => import("./commands/parallel"),
  "agent review": () => import("./commands/review"),
  "agent resume": () => import("./commands/resume"),
  "agent land": () => import("./commands/land"),
  "agent begin": () => import("./commands/begin"),
  "agent verify": () => import("./commands/verify"),
  "agent finish": () => import("./commands/finish"),
  "agent status": () => import("./commands/status"),
  "agent logs": () => import("./commands/logs"),
  "agent diff": () => import("./commands/diff"),
  "agent report": () => import("./commands/report"),
  "agent export": () => import("./commands/export"),
  "agent wait": () => import("./commands/wait"),
  "agent tell": () => import("./commands/tell"),
  "agent cancel": () => import("./commands/cancel"),
  "agent env": () => import("./commands/env"),
  "agent prune": () => import("./commands/prune"),
  "agent remote": () => import("./commands/remote"),
  "agent detached": () => import("./commands/detached"),
  "agent standby": () => import("./commands/standby"),
  cleanup: () => import("./commands/cleanup"),
  doctor: () => import("./commands/doctor"),
  completion: () => import("./commands/completion"),
};

/** One oma starts these in another process. */
const HIDDEN = ["agent remote", "agent detached", "agent standby"];

const EXAMPLES = `
Examples:
  oma run --timeout 30m -- claude -p 'Fix the failing test'
  oma agent parallel tasks.yaml --timeout 30m
  oma agent --help`;

/** Defines only the command that `words` name, or all of them if they name none. */
export async function createProgram(words: string[]): Promise<Command> {
  const isNamed = (name: string): boolean => name.split(" ").every((word, index) => words[index] === word);
  const named = Object.entries(COMMANDS).filter(([name]) => isNamed(name));
  if (named.length === 0) refuseMisplacedCommand(words);

  const program = addProjectOption(new Command("oma"))
    .description("Run coding agents, and any other command, under one deadline, and leave nothing running.")
    .version(version)
    .addHelpText("after", EXAMPLES)
    // Names alone leave room for the descriptions.
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => send(STDOUT, text),
      writeErr: (text) => send(STDERR, text),
      outputError: (text, write) => write(reword(text, named[0]?.[0])),
    });
  let agent: Command | undefined;
  for (const [name, load] of named.length > 0 ? named : Object.entries(COMMANDS)) {
    const [first = "", second] = name.split(" ");
    if (second) agent ??= program.command(first).description("run, watch and resume agents");
    const command = second && agent ? agent.command(second, { hidden: HIDDEN.includes(name) }) : program.command(first);
    (await load()).define(command, createProgram);
    acceptOutputFlag(name, command);
  }
  return program;
}

function refuseMisplacedCommand(words: string[]): void {
  const foreign = explainForeignCommand(words);
  if (foreign) throw new OmaError(foreign);
  const [first = "", second = ""] = words;
  const typed = first === "agent" ? `agent ${second}` : first;
  const meant = first === "agent" ? second : `agent ${first.replace(/^agent:/, "")}`;
  if (Object.hasOwn(COMMANDS, meant)) throw new OmaError(`unknown command "${typed}"; did you mean "oma ${meant}"?`);
  if (first === "version") throw new OmaError('unknown command "version"; did you mean "oma --version"?');
}

/** Commander's message, as one of oma's. */
function reword(error: string, command = ""): string {
  const flag = /^error: unknown option '([^'=]+)/.exec(error)?.[1];
  const foreign = flag && explainForeignFlag(command, flag);
  return foreign ? `oma: ${foreign}\n` : plainText(error).replace(/^error:/, "oma:");
}
