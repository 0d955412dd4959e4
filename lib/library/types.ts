/// <reference lib="esnext.disposable" preserve="true" />
// What the library promises. It imports nothing, so that its declarations stand alone and no inner type becomes public
// by accident; the compiler checks the inner ones against these.

export interface SessionOptions {
  /** Sessions of one id share a budget, across processes. Default: `OMA_SESSION_ID`, or a new id. */
  id?: string;
  /** The budget, from now. The earliest of all deadlines wins, the config's and an inherited one included. */
  timeoutSeconds?: number;
  /** As text, ISO 8601 with its UTC offset. */
  deadline?: Date | string;
  /** Between TERM and KILL. Default 5. */
  graceSeconds?: number;
  /** Default: found from the current folder. */
  projectRoot?: string;
}

export interface Session extends AsyncDisposable {
  readonly id: string;
  /** Another process can move it earlier. */
  readonly deadline: Date | undefined;
  /** Aborts when the session stops or is closed. Its reason is an `OmaError`. */
  readonly signal: AbortSignal;
  /**
   * Runs a shell string or an argument list, and resolves when all its processes are gone, however it ended.
   * Rejects only for bad arguments or unusable state.
   */
  run(command: string | readonly string[], options?: RunOptions): Promise<RunResult>;
  /** Covers the tasks of every process that shares the session. */
  status(): SessionStatus;
  /** Closes the session for every process that shares it, and resolves when this one's commands are gone. */
  cancel(): Promise<void>;
  /** Stops this process's commands. The session stays open for others. */
  close(): Promise<void>;
}

export interface RunOptions {
  /** The task's id in the session. Default: `run`, numbered if that is taken. */
  id?: string;
  cwd?: string;
  /** Added to the environment as it was when the session was opened. */
  env?: Record<string, string>;
  /** Default `log`: no input, and all output to the file named in the result. */
  stdio?: "log" | "inherit" | "ignore";
  /** A check that must exit with 0 afterwards. */
  verify?: string | readonly string[];
  retries?: number;
  /** Before the first retry; doubles up to 30. Default 0.5. */
  backoffSeconds?: number;
  /** For all attempts together. */
  timeoutSeconds?: number;
  /** Ends an attempt that prints nothing for this long. Needs `stdio: "log"`. */
  idleTimeoutSeconds?: number;
  /** Ends an attempt whose processes together use more. */
  maxMemoryMb?: number;
  /** Cancels this run alone. */
  signal?: AbortSignal;
}

export interface RunResult {
  state: Outcome;
  /** What `oma run` would exit with. */
  exitCode: number;
  stopReason?: StopReason;
  /** A phrase for people, unless it completed. */
  reason?: string;
  attempts: number;
  /** The output of the last attempt's command, with `stdio: "log"`. */
  log?: string;
  /** Processes that are not confirmed gone. */
  survivors: Survivor[];
}

export type Outcome =
  "completed" | "partial" | "blocked" | "failed" | "timeout" | "cancelled" | "interrupted" | "quota";

export type StopReason =
  | "timeout"
  | "cancelled"
  | "quota"
  | "usage-limit"
  | "interrupted"
  | "task-timeout"
  | "attempt-timeout"
  | "verify-timeout"
  | "stalled"
  | "reserve"
  | "idle"
  | "memory"
  | "fail-fast"
  | "error";

export interface Survivor {
  pid: number;
  command: string;
}

/** The core of `oma agent status --json`. Times are ISO 8601. */
export interface SessionStatus {
  sessionId: string;
  /** Holds the journal and the logs. */
  folder: string;
  deadline: string | null;
  deadlineSource: string | null;
  stopReason: StopReason | null;
  usage: { tokens: number; costUsd: number };
  survivors: Survivor[];
  tasks: TaskStatus[];
}

export interface TaskStatus {
  id: string;
  agent: string | null;
  state: Outcome | "pending" | "queued" | "running" | "waiting" | "crashed";
  reason: string | null;
  attempts: number;
  exitCode: number | null;
  cpuSeconds: number;
  peakMemoryMb: number;
  /** Of the latest step. */
  log: string | null;
}
