import type { Usage } from "../journal/usage";
import type { Variables } from "../process/environment";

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
  find(conversation: string, env: Variables): string | undefined;
  /** Reads that file from its start. Of its usage and stdout's, the larger is right. */
  createReader(earlier: Usage): StreamReader;
}

/** How an agent CLI's output is understood. */
export interface Interpreter {
  reports: { tokens: boolean; cost: boolean };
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
