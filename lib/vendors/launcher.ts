import type { Permissions } from "../config/permissions";

export interface AgentRequest {
  /** Also on the agent's stdin, unless the launch says that its arguments hold it. */
  prompt: string;
  permissions: Permissions;
  /** As the user wrote it, so perhaps with its provider: `openai/gpt-5.5`. */
  model?: string;
  /** The vendor's own id of a conversation to continue. */
  conversation?: string;
  /** The environment that the agent would otherwise get. */
  env: Readonly<Record<string, string | undefined>>;
}

export interface AgentLaunch {
  argv: string[];
  env?: Record<string, string>;
  promptInArguments?: boolean;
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
  /** What to do about denied tool calls. */
  allowHint: string;
  launch(request: AgentRequest): AgentLaunch;
}
