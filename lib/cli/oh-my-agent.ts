// oh-my-agent's command is called oma too. What its users type either works here, or gets one line that says why not.
import { type Command, Option } from "commander";

const COMMANDS =
  "install uninstall update link skill skills describe intel market profile retro recap docs emit bridge verify " +
  "vault star visualize search harness slide scholar image video serena explain diagram dashboard auth hook state " +
  "ralph goal stats model memory schedule";

const FLAGS: Record<string, string[]> = {
  "": ["-g", "--global", "-y", "--yes"],
  "agent verify": ["--affected"],
  doctor: ["--profile", "--heal-check"],
};

/** Where oma has its own way to do the same. */
const ALTERNATIVES: Record<string, string> = {
  verify: "oma agent verify",
  dashboard: "oma agent status --watch",
  stats: "oma agent report",
  "--affected": "oma agent verify RUN -- COMMAND",
};

export function explainForeignCommand([first = "", second]: string[]): string | undefined {
  if (first === "agent" && second === "context") return outOfScope("agent context");
  return COMMANDS.split(" ").includes(first) ? outOfScope(first) : undefined;
}

/** `command` is empty for a flag that comes before any. */
export function explainForeignFlag(command: string, flag: string): string | undefined {
  if (command === "agent spawn" && flag === "--resumed-from") {
    return `"${flag}" is oh-my-agent's; here a retry is linked by its session and task id: see "oma agent resume"`;
  }
  return FLAGS[command]?.includes(flag) ? outOfScope(flag) : undefined;
}

/** Its second spelling of --json. */
export function acceptOutputFlag(name: string, command: Command): void {
  if (name !== "cleanup" && name !== "doctor") return;
  command.addOption(new Option("--output <format>").choices(["text", "json"]).hideHelp());
  command.on("option:output", (format) => command.setOptionValue("json", format === "json"));
}

function outOfScope(name: string): string {
  const alternative = ALTERNATIVES[name] ? `; see "${ALTERNATIVES[name]}"` : "";
  return `"${name}" belongs to oh-my-agent's skill pack and installer, which this oma does not replace${alternative}`;
}
