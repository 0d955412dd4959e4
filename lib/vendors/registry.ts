import { OmaError } from "../errors";
import { claudeInterpreter } from "./claude/interpreter";
import { claudeLauncher } from "./claude/launcher";
import { codexInterpreter } from "./codex/interpreter";
import { codexLauncher } from "./codex/launcher";
import { customVendor, takesPromptArgument } from "./custom";
import { geminiInterpreter } from "./gemini/interpreter";
import { geminiLauncher } from "./gemini/launcher";
import { opencodeInterpreter } from "./opencode/interpreter";
import { opencodeLauncher } from "./opencode/launcher";
import { qwenInterpreter } from "./qwen/interpreter";
import { qwenLauncher } from "./qwen/launcher";
import type { Vendor } from "./vendor";

type Commands = Readonly<Record<string, readonly string[]>>;

export const BUILT_IN_VENDORS: readonly Vendor[] = [
  { ...claudeLauncher, ...claudeInterpreter },
  { ...codexLauncher, ...codexInterpreter },
  { ...geminiLauncher, ...geminiInterpreter },
  { ...qwenLauncher, ...qwenInterpreter },
  { ...opencodeLauncher, ...opencodeInterpreter },
];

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

/** The vendor that serves a model written as `provider/name`. */
export function vendorOfModel(model: string): string | undefined {
  return BUILT_IN_VENDORS.find((vendor) => vendor.providers?.some((provider) => model.startsWith(`${provider}/`)))
    ?.name;
}

function startedBy(command: readonly string[], vendor: Vendor): Vendor {
  return {
    ...vendor,
    program: command[0] ?? vendor.program,
    describeLimits: (request) => vendor.describeLimits?.({ ...request, command }) ?? [],
    launch(request) {
      const launch = vendor.launch({ ...request, command });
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
