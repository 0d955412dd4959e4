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
  /** Dollars, in place of the config's cap. It stops running agents. */
  maxCost?: number;
  /** Uncached input plus output, in place of the config's cap. */
  maxTokens?: number;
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
  /** Runs one agent, as `oma agent spawn` does. */
  spawn(options: SpawnOptions): Promise<SpawnResult>;
  /** Runs many tasks, or a task file by its path, as `oma agent parallel` does. */
  parallel(job: Job | string, options?: CallOptions): Promise<JobResult>;
  /** Runs what is unfinished, as `oma agent resume` does. */
  resume(options?: ResumeOptions): Promise<JobResult>;
  /** Sends words to a task's running agent, which gets them when its current tool call ends. */
  tell(task: string, message: string, options?: TellOptions): Promise<Delivery>;
  /** Merges and checks completed work, and moves the target branch, as `oma agent land` does. */
  land(options?: LandOptions): Promise<LandResult>;
  /** What happens from now on, in every process that shares the session. It ends with `close`. */
  events(): AsyncIterableIterator<SessionEvent>;
  /** Covers the tasks of every process that shares the session. */
  status(): SessionStatus;
  /** Closes the session for every process that shares it, and resolves when this one's commands are gone. */
  cancel(): Promise<void>;
  /** Stops this process's commands. The session stays open for others. */
  close(): Promise<void>;
}

/** A shell string, or an argument list that no shell sees. */
export type Command = string | readonly string[];

export interface CallOptions {
  /** Cancels this call's tasks alone. */
  signal?: AbortSignal;
}

/** What commands and agents have in common. */
export interface AttemptOptions {
  /** Added to the environment as it was when the session was opened. */
  env?: Record<string, string>;
  /** A check that must exit with 0 afterwards. */
  verify?: Command;
  retries?: number;
  /** Retry until the check passes, the budget ends or nothing changes. */
  untilPass?: boolean;
  /** Before the first retry; doubles up to 30. Default 0.5. */
  backoffSeconds?: number;
  /** For all attempts together. */
  timeoutSeconds?: number;
  /** Ends one attempt's work; retries go on. */
  attemptTimeoutSeconds?: number;
  /** Ends one check; retries go on. */
  verifyTimeoutSeconds?: number;
  /** Ends an attempt that prints nothing for this long. With `run`, it needs `stdio: "log"`. */
  idleTimeoutSeconds?: number;
  /** Ends an attempt whose processes together use more. */
  maxMemoryMb?: number;
  /** Each log keeps its start and its end within this. Default 1,024. */
  maxLogMb?: number;
}

export interface RunOptions extends AttemptOptions, CallOptions {
  /** The task's id in the session. Default: `run`, numbered if that is taken. */
  id?: string;
  cwd?: string;
  /** Default `log`: no input, and all output to the file named in the result. */
  stdio?: "log" | "inherit" | "ignore";
}

export type Permissions = "read-only" | "workspace" | "full";

/** The keys of a task file's `defaults`, in camelCase. */
export interface TaskOptions extends AttemptOptions {
  /** Relative to the folder in which the session was opened, which is the default. */
  workspace?: string;
  vendor?: string;
  fallbackVendors?: readonly string[];
  model?: string;
  permissions?: Permissions;
  args?: readonly string[];
  allow?: string | readonly string[];
  network?: boolean;
  isolation?: "none" | "worktree";
  copy?: readonly string[];
  onConflict?: "block" | "agent";
  candidates?: number | readonly { vendor?: string; model?: string }[];
  runner?: string;
  setup?: Command;
  reserveSeconds?: number;
  warnSeconds?: number;
}

/** Give `task` or `run`. */
export interface Task extends TaskOptions {
  id?: string;
  /** A name for the role, such as backend. */
  agent?: string;
  /** The prompt, or the path of a file that holds it. */
  task?: string;
  /** A command, in place of an agent. */
  run?: Command;
  /** Tasks that must complete first: of this job, or already in the session. */
  needs?: readonly string[];
}

export type LandSetting = boolean | { into?: string; verify?: Command };

export interface SpawnOptions extends Omit<Task, "run">, CallOptions {
  agent: string;
  task: string;
  land?: LandSetting;
}

/** A task file's content, in camelCase. */
export interface Job {
  tasks: readonly Task[];
  defaults?: TaskOptions;
  /** Default 16. */
  concurrency?: number;
  failFast?: boolean;
  /** Runs once, in the project root, before any task. */
  setup?: Command;
  land?: LandSetting;
}

export interface ResumeOptions extends CallOptions {
  /** A closed session whose work to carry over into this one, as `resume FROM --as THIS` does. */
  from?: string;
  /** Only these, whatever their attempts so far. */
  tasks?: readonly string[];
  /** New words for the conversation. A task that is named then goes on even if it has completed. */
  message?: string;
  permissions?: Permissions;
  /** Added to the commands that the agent may run. */
  allow?: string | readonly string[];
  network?: boolean;
  verify?: Command;
  vendor?: string;
  maxAttempts?: number;
}

export interface LandOptions {
  /** Default: every task that has a branch. */
  tasks?: readonly string[];
  /** Default: the branch that is checked out. */
  into?: string;
  /** Must pass on the merged result. Default: the tasks' own checks. */
  verify?: Command;
  onConflict?: "block" | "agent";
  squash?: boolean;
  dryRun?: boolean;
}

export interface TellOptions {
  /** How long to wait for the agent to take the message, which stays queued after that. Default 30. */
  waitSeconds?: number;
}

export type Delivery = { state: "delivered" | "queued" } | { state: "undelivered"; reason: string };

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

export interface TaskResult extends RunResult {
  id: string;
  /** The agent's final answer. */
  answer?: string;
  usage: Usage;
  /** Holds the work of a task that had a worktree. */
  branch?: string;
  /** Set if the job was given `land`. */
  landing?: Landing;
}

export interface SpawnResult extends TaskResult {
  /** What the command line would have said on stderr, such as that a key has no effect. */
  notices: string[];
}

export interface JobResult {
  /** What the command line would exit with. */
  exitCode: number;
  /** Why the session took none of the tasks. */
  reason?: string;
  tasks: TaskResult[];
  notices: string[];
}

export interface Landing {
  status: "landed" | "conflict" | "failed" | "skipped";
  /** The target branch. */
  into: string | null;
  /** A commit of the target that holds the work. */
  commit: string | null;
  reason: string | null;
  /** The output of the check that failed. */
  log: string | null;
}

export interface LandResult extends Omit<JobResult, "tasks"> {
  tasks: (Landing & { id: string })[];
}

export interface Usage {
  /** Uncached input plus output. */
  tokens: number;
  costUsd: number;
  /** Cache reads, which `tokens` leaves out. */
  cachedTokens?: number;
  /** The part of `costUsd` that comes from a price list, and not from the vendor. */
  estimatedUsd?: number;
}

export type Step = "git" | "setup" | "agent" | "command" | "verify";

/** `at` and `deadline` are ISO 8601. A step without a task is the job's own, such as its setup. */
export type SessionEvent = { at: string } & (
  | { type: "step-started"; task?: string; step: Step; attempt?: number; vendor?: string; log?: string }
  | { type: "step-ended"; task?: string; step: Step; attempt?: number; exitCode?: number; stopReason?: StopReason }
  /** What was used since the last such event. */
  | { type: "usage"; task?: string; vendor: string; usage: Usage }
  | { type: "retry"; task: string; reason: string; waitSeconds: number }
  | { type: "task-ended"; task: string; state: Outcome; reason?: string; stopReason?: StopReason }
  | { type: "deadline"; deadline: string }
  | { type: "stopped"; stopReason: "timeout" | "cancelled" }
);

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
  usage: Usage;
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
