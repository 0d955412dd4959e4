import type { Permissions } from "../config/permissions";
import type { Variables } from "../process/environment";

export interface AgentRequest {
  /** Also on the agent's stdin, unless the launch says that its arguments hold it. */
  prompt: string;
  permissions: Permissions;
  /** As the user wrote it, so perhaps with its provider: `openai/gpt-5.5`. */
  model?: string;
  /** The vendor's own id of a conversation to continue. */
  conversation?: string;
  /** The environment that the agent would otherwise get. */
  env: Variables;
  cwd: string;
  /** Where the files of the launch are to go. It is private, and lasts as long as the agent. */
  folder: string;
  /** What the config puts in place of the program's name. */
  command?: readonly string[];
  /** The user's own arguments for the CLI. */
  args?: readonly string[];
  /** Simple shell commands that the agent may run, with any further arguments. */
  allowed?: readonly string[];
  /** Whether the vendor's sandbox has a network. Without it, the user's settings decide. */
  network?: boolean;
}

export interface AgentLaunch {
  argv: string[];
  env?: Variables;
  promptInArguments?: boolean;
  /** To be written before the start: contents by path. */
  files?: Record<string, string>;
  /** Whether the CLI runs oma's hook, and so takes messages. */
  hasChannel?: boolean;
}

/** How an agent CLI is started. */
export interface Launcher {
  name: string;
  /** The program to look for on PATH. */
  program: string;
  /** The `provider` in a model's `provider/name` that picks this vendor. */
  providers?: readonly string[];
  /** How to get that program. */
  installHint: string;
  /** The tiers that the CLI can enforce. */
  permissions: readonly Permissions[];
  /** The task keys that have no effect on this CLI. */
  ignores: readonly ("model" | "allow" | "network" | "warn_seconds")[];
  /** What to do about denied tool calls. */
  allowHint: string;
  /** Finds out whether the CLI's sandbox can start. Under `workspace`, call it before the two below. */
  trySandbox?(variables: Variables): Promise<void>;
  /** Sentences that tell the agent what it cannot do under `workspace`, so that it does not spend turns finding out. */
  describeLimits?(request: Omit<AgentRequest, "prompt">): string[];
  launch(request: AgentRequest): AgentLaunch;
}

/** Works in any checkout, where a rule in the project's own settings may not be trusted. */
export const ALLOW_HINT = "name the commands under `allow` or with --allow, or use --permissions full";

export const NO_OTHER_COMMANDS = "Other shell commands may be denied, and nobody is there to approve them.";

/** All the words that the user gives the CLI. */
export function usersWords({ command = [], args = [] }: Pick<AgentRequest, "command" | "args">): string[] {
  return [...command.slice(1), ...args];
}
