import type { Variables } from "../process/environment";
import type { Charge } from "./charges";
import type { Fields } from "./json-lines";

export type FailureKind =
  /** Nobody is signed in, or the key is refused. */
  | "auth"
  /** No credit, a disabled organization, or a plan that leaves the CLI out. Waiting does not help. */
  | "account"
  /** The account's allowance is used up until it resets. */
  | "usage-limit"
  /** Too many requests just now. */
  | "rate-limit"
  | "outage"
  /** The conversation no longer fits the model. */
  | "context"
  /** The model, or a filter in front of it, would not answer. */
  | "refusal"
  | "other";

export interface AgentFailure {
  kind: FailureKind;
  message: string;
  /** When a usage limit resets, if the vendor says. */
  resetsAt?: number;
}

/** One of the periods over which a subscription's allowance is counted. */
export interface UsageWindow {
  percent: number;
  resetsAt: number;
}

export interface BackgroundJob {
  description: string;
  /** It looks like a server or a watcher, which never ends by itself. */
  isEndless: boolean;
}

/** What every vendor's stream is turned into. */
export type AgentEvent = SpendEvent | ProgressEvent;

export type SpendEvent =
  /** The model that serves the run from now on. With `mayBeBilled`, its replies may come with their cost. */
  | { type: "model"; name: string; mayBeBilled?: boolean }
  /** One reply of a model. Unless its id is empty, it may be reported again, from any file, with higher counts. */
  | { type: "reply"; id: string; charge: Charge }
  /** The CLI's own sum, which can hold requests that it reports in no other way. */
  | { type: "total"; covers: "run" | "conversation"; charges: Charge[] };

export type ProgressEvent =
  | { type: "conversation"; id: string }
  | { type: "text"; text: string }
  | { type: "tool"; text: string }
  | { type: "tool-output"; text: string }
  /** Whether the tool call with this id is running now. */
  | { type: "call"; id: string; isRunning: boolean }
  /** All the work that the CLI has left running, and will wake up for. */
  | { type: "background"; jobs: BackgroundJob[] }
  | { type: "notice"; text: string }
  | { type: "denied"; tool: string }
  | { type: "windows"; windows: UsageWindow[] }
  /** A request has failed. If the CLI exits with nothing more to say, this is why. */
  | { type: "error"; failure: AgentFailure }
  /** The same request has failed several times in a row. The CLI is still retrying, and may yet succeed. */
  | { type: "struggling"; failure: AgentFailure }
  /** The CLI is still retrying, but cannot succeed. */
  | { type: "hopeless"; failure: AgentFailure }
  /** The best final answer so far; a later one replaces it. */
  | { type: "answer"; text: string }
  /** A turn has begun, so an earlier `end` was not the last. */
  | { type: "turn" }
  /** The CLI says that its turn is over: without a failure, that the agent ended the turn itself. */
  | { type: "end"; failure?: AgentFailure };

/** Takes one line of a file. Never throws: a line that it does not know gives no events. */
export type StreamReader = (line: string) => AgentEvent[];

/** Where a CLI runs, which decides where it keeps its settings and its records. */
export interface AgentSite {
  cwd: string;
  env: Variables;
}

export interface RunFacts extends AgentSite {
  conversation: string;
  /** Whether a record belongs to an earlier run of the conversation. */
  isEarlier(record: Fields): boolean;
}

/** The CLI's own records of a conversation. They show spend sooner than stdout does, and subagents' too. */
export interface Transcripts {
  /** Returns a search that gives the files that exist by then. */
  search(run: RunFacts): () => string[];
  /** Reads one such file from its start. */
  createReader(path: string, run: RunFacts): StreamReader;
}

/** For a CLI whose own records cannot be read: oma has it write one. */
export interface Tap {
  /** The variables that make the CLI write to `path`. */
  install(path: string, env: Variables): Variables;
  createReader(): StreamReader;
}

export interface ModelQuestion extends AgentSite {
  /** The task's `model` and `args`. */
  model?: string;
  args: readonly string[];
}

/** How to ask a CLI for a default model that is in no file. */
export interface DefaultModel {
  args: string[];
  isWorthAsking(program: string, question: ModelQuestion): boolean;
  read(stdout: string): string | undefined;
}

/** How an agent CLI's output is understood. */
export interface Interpreter {
  /** A vendor without a reader prints plain text, which is its answer, and reports no spend. */
  createReader?(): StreamReader;
  /** For a CLI that shows its retries only on stderr. */
  readStderr?: StreamReader;
  transcripts?: Transcripts;
  tap?: Tap;
  /** It says how much of a subscription's windows is used. */
  reportsWindows?: boolean;
  /** The CLI may work on in silence after an `end`, so only its exit shows that the `end` was the last. */
  endsByExiting?: boolean;
  /** What oma cannot count of a run that ends before the CLI has summed it up. */
  uncountedOnStop?: string;
  /** The model that oma will have to price. Nothing if that cannot be told yet, or if the CLI prices the model. */
  foreseeModel?(question: ModelQuestion): string | undefined;
  defaultModel?: DefaultModel;
  /** For a CLI that gives its own figure only at the end: the library's provider whose prices stand in until then. */
  standInPrices?: string;
  /** Reads a failure that the CLI shows only on stderr or in its exit code. */
  explainExit?(exitCode: number, stderrTail: string): AgentFailure | undefined;
}
