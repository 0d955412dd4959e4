import type { Vendor } from "./vendor";

const PLACEHOLDER = "{prompt}";

export function takesPromptArgument(command: readonly string[]): boolean {
  return command.some((word) => word.includes(PLACEHOLDER));
}

/** Any CLI, as the config spells it. oma knows nothing of its flags, so it can restrict and count nothing. */
export function customVendor(name: string, command: readonly string[]): Vendor {
  const setting = `vendors.${name}.command in .agents/oma-config.yaml`;
  return {
    name,
    program: command[0] ?? "",
    installHint: `check ${setting}`,
    permissions: ["workspace", "full"],
    ignores: ["model", "allow", "network", "warn_seconds"],
    allowHint: `add the CLI's own flags to ${setting}`,
    launch: ({ prompt, args = [] }) => ({
      argv: [...command.map((word) => word.split(PLACEHOLDER).join(prompt)), ...args],
      promptInArguments: takesPromptArgument(command),
    }),
  };
}
