import type { Permissions } from "../config/permissions";
import type { Usage } from "../journal/usage";

export interface AgentRequest {
  /** Also on the agent's stdin, unless the launch says that its arguments hold it. */
  prompt: string;
  permissions: Permissions;
  /** As the user wrote it, so perhaps with an owner: `openai/gpt-5.5`. */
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

export interface AgentFailure {
  kind: "auth" | "rate-limit" | "other";
  message: string;
}

/** What every vendor's stream is turned into. */
export type AgentEvent =
  | { type: "conversation"; id: string }
  | { type: "text"; text: string }
  | { type: "tool"; text: string }
  | { type: "tool-output"; text: string }
  | { type: "notice"; text: string }
  /** The total of this run so far, without earlier runs of the conversation. */
  | { type: "usage"; usage: Usage }
  | { type: "denied"; tool: string }
  /** The CLI has been rate-limited several times in a row. It is still retrying, and may yet succeed. */
  | { type: "throttled" }
  /** The best final answer so far; a later one replaces it. */
  | { type: "answer"; text: string }
  /** The run is over, or hopeless, whether or not its process exits. */
  | { type: "end"; failure?: AgentFailure };

/** Takes one line of stdout. Never throws: a line that it does not know gives no events. */
export type StreamReader = (line: string) => AgentEvent[];

/** The CLI's own record of a conversation, where that shows usage sooner than stdout does. */
export interface Transcript {
  /** Undefined until the CLI has made the file. */
  find(conversation: string, env: AgentRequest["env"]): string | undefined;
  /** Reads that file from its start. Of its usage and stdout's, the larger is right. */
  createReader(earlier: Usage): StreamReader;
}

export interface Vendor {
  name: string;
  /** The program to look for on PATH. */
  program: string;
  /** The `owner` in a model's `owner/name` that picks this vendor. */
  owners?: readonly string[];
  /** How to get that program. */
  installHint: string;
  /** The tiers that the CLI can enforce. */
  permissions: readonly Permissions[];
  reports: { tokens: boolean; cost: boolean };
  /** What to do about denied tool calls. */
  allowHint: string;
  launch(request: AgentRequest): AgentLaunch;
  /**
   * `earlier` is what the continued conversation had already been charged, for vendors whose counts are cumulative.
   * A vendor without a reader prints plain text, which is its answer.
   */
  createReader?(earlier: Usage): StreamReader;
  /** For a CLI that shows its retries only on stderr. */
  readStderr?: StreamReader;
  transcript?: Transcript;
  /** Reads a failure that the CLI shows only on stderr or in its exit code. */
  explainExit?(exitCode: number, stderrTail: string): AgentFailure | undefined;
}
