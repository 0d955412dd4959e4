import { Command } from "commander";
import { version } from "../../package.json";
import { OmaError } from "../errors";
import type { CommandModule } from "./command";
import { addProjectOption } from "./options";
import { STDERR, STDOUT, send } from "./output";
import { plainText } from "./plain-text";

/** In the order of the help. */
const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  run: () => import("./commands/run"),
  "agent spawn": () => import("./commands/spawn"),
  "agent parallel": () => import("./commands/parallel"),
  "agent review": () => import("./commands/review"),
  "agent resume": () => import("./commands/resume"),
  "agent begin": () => import("./commands/begin"),
  "agent verify": () => import("./commands/verify"),
  "agent finish": () => import("./commands/finish"),
  "agent status": () => import("./commands/status"),
  "agent logs": () => import("./commands/logs"),
  "agent report": () => import("./commands/report"),
  "agent wait": () => import("./commands/wait"),
  "agent cancel": () => import("./commands/cancel"),
  "agent env": () => import("./commands/env"),
  "agent prune": () => import("./commands/prune"),
  "agent worker": () => import("./commands/worker"),
  cleanup: () => import("./commands/cleanup"),
  doctor: () => import("./commands/doctor"),
  completion: () => import("./commands/completion"),
};

/** oh-my-agent's, which have nothing to do with running agents. */
const OUT_OF_SCOPE = ["agent context", "install", "uninstall", "update", "link", "skill", "skills"];

/** Defines only the command that `words` name, or all of them if they name none. */
export async function createProgram(words: string[]): Promise<Command> {
  const isNamed = (name: string): boolean => name.split(" ").every((word, index) => words[index] === word);
  const foreign = OUT_OF_SCOPE.find(isNamed);
  if (foreign)
    throw new OmaError(
      `"${foreign}" belongs to oh-my-agent's skill pack and installer, which this oma does not replace`,
    );

  const program = addProjectOption(new Command("oma"))
    .description("Run coding agents, and any other command, under one deadline, and leave nothing running.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => send(STDOUT, text),
      writeErr: (text) => send(STDERR, text),
      outputError: (text, write) => write(plainText(text).replace(/^error:/, "oma:")),
    });
  const named = Object.entries(COMMANDS).filter(([name]) => isNamed(name));
  let agent: Command | undefined;
  for (const [name, load] of named.length > 0 ? named : Object.entries(COMMANDS)) {
    const [first = "", second] = name.split(" ");
    if (second) agent ??= program.command(first).description("run, watch and resume agents");
    const command = second && agent ? agent.command(second, { hidden: second === "worker" }) : program.command(first);
    (await load()).define(command);
  }
  return program;
}
