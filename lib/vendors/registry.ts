import { OmaError } from "../errors";
import { claude } from "./claude/adapter";
import { codex } from "./codex/adapter";
import { customVendor, takesPromptArgument } from "./custom";
import { gemini } from "./gemini/adapter";
import { opencode } from "./opencode/adapter";
import { qwen } from "./qwen/adapter";
import type { Vendor } from "./vendor";

type Commands = Readonly<Record<string, readonly string[]>>;

export const BUILT_IN_VENDORS: readonly Vendor[] = [claude, codex, gemini, qwen, opencode];

/** `commands` holds the config's `vendors.<name>.command` lists. */
export function findVendor(name: string, commands: Commands): Vendor {
  const builtIn = BUILT_IN_VENDORS.find((vendor) => vendor.name === name);
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!command?.length) {
    if (builtIn) return builtIn;
    throw unknownVendor(name, commands);
  }
  return builtIn && !takesPromptArgument(command) ? startedBy(command, builtIn) : customVendor(name, command);
}

/** The vendor that serves a model written as `owner/name`. */
export function vendorOfModel(model: string): string | undefined {
  return BUILT_IN_VENDORS.find((vendor) => vendor.owners?.some((owner) => model.startsWith(`${owner}/`)))?.name;
}

function startedBy(command: readonly string[], vendor: Vendor): Vendor {
  return {
    ...vendor,
    program: command[0] ?? vendor.program,
    launch(request) {
      const launch = vendor.launch(request);
      return { ...launch, argv: [...command, ...launch.argv.slice(1)] };
    },
  };
}

function unknownVendor(name: string, commands: Commands): OmaError {
  const known = new Set([...BUILT_IN_VENDORS.map((vendor) => vendor.name), ...Object.keys(commands)]);
  const word = /^[a-z][\w.-]*$/i.test(name) ? name : JSON.stringify(name);
  return new OmaError(
    [
      `unknown vendor ${JSON.stringify(name)} (known: ${[...known].join(", ")}). To define it, add to .agents/oma-config.yaml:`,
      "  vendors:",
      `    ${word}:`,
      `      command: [${word}]   # add its flags; the prompt goes to stdin, or replaces "{prompt}"`,
    ].join("\n"),
  );
}
