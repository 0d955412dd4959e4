import { resolve } from "node:path";
import { type Config, loadConfig } from "./config/config";
import { LIMITS } from "./config/limits";
import { findProject, requireFolder } from "./config/project";
import { checkSeconds, parseInstant } from "./config/time";
import { EXIT, OmaError } from "./errors";
import type { Outcome, StopReason } from "./session/events";
import { checkName } from "./session/names";
import { openSession as openCore } from "./session/open";
import type { Session as Core } from "./session/session";
import { type SessionStatus, sessionStatus } from "./session/status";
import { exitCodeOf } from "./session/stops";
import { SessionView } from "./session/view";
import { unattended } from "./tasks/attempt";
import { claimJob, Refusal } from "./tasks/claim";
import type { Wiring } from "./tasks/command-worker";
import { runJob } from "./tasks/engine";
import { NULL_DEVICE } from "./tasks/logs";
import { baseSpec } from "./tasks/spec";
import { stopped, type Verdict } from "./tasks/verdict";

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

export interface RunOptions {
  /** The task's id in the session. Default: `run`, numbered if that is taken. */
  id?: string;
  cwd?: string;
  /** Added to the environment as it was when the session was opened. */
  env?: Record<string, string>;
  /** Default `log`: no input, and all output to the file named in the result. */
  stdio?: "log" | "inherit" | "ignore";
  /** A check that must exit with 0 afterwards. */
  verify?: string | string[];
  retries?: number;
  backoffSeconds?: number;
  /** For all attempts together. */
  timeoutSeconds?: number;
  /** Needs `stdio: "log"`. */
  idleTimeoutSeconds?: number;
  maxMemoryMb?: number;
}

export interface RunResult {
  state: Outcome;
  /** What `oma run` would exit with. */
  exitCode: number;
  stopReason?: StopReason;
  reason?: string;
  attempts: number;
  /** The output of the last attempt's command, with `stdio: "log"`. */
  log?: string;
  /** Processes that are not confirmed gone. */
  survivors: { pid: number; command: string }[];
}

export interface Session extends AsyncDisposable {
  readonly id: string;
  readonly deadline: Date | undefined;
  /** Aborts when the session stops or is closed. Its reason is an `OmaError`. */
  readonly signal: AbortSignal;
  /**
   * Runs a shell string or an argument list, and resolves when all its processes are gone, however it ended.
   * Rejects only for bad arguments or unusable state.
   */
  run(command: string | readonly string[], options?: RunOptions): Promise<RunResult>;
  status(): SessionStatus;
  /** Closes the session for every process that shares it, and resolves when this one's commands are gone. */
  cancel(): Promise<void>;
  /** Stops this process's commands. The session stays open for others. */
  close(): Promise<void>;
}

/** Installs no signal handlers and never exits the process. If the process dies, its commands are stopped all the same. */
export async function openSession(options: SessionOptions = {}): Promise<Session> {
  const project = findProject(process.cwd(), options.projectRoot);
  const config = await loadConfig(project.configFiles);
  const core = await openCore({
    project,
    config,
    command: "library",
    id: options.id,
    timeoutSeconds: seconds(options.timeoutSeconds, "timeoutSeconds"),
    graceSeconds: seconds(options.graceSeconds, "graceSeconds", { mayBeZero: true }),
    deadline: options.deadline === undefined ? undefined : instant(options.deadline),
  });
  return new LibrarySession(core, config);
}

const STDIO: Record<NonNullable<RunOptions["stdio"]>, Wiring["stdio"]> = {
  log: unattended,
  inherit: () => ({}),
  ignore: () => unattended(NULL_DEVICE),
};

class LibrarySession implements Session {
  readonly id: string;
  readonly signal: AbortSignal;
  readonly #core: Core;
  readonly #config: Config;
  readonly #running = new Set<Promise<unknown>>();
  #closing?: Promise<void>;

  constructor(core: Core, config: Config) {
    const controller = new AbortController();
    this.id = core.id;
    this.signal = controller.signal;
    this.#core = core;
    this.#config = config;
    // Deferred, so that the host's listeners never run under the journal's lock.
    core.scope.onStop((stop) => queueMicrotask(() => controller.abort(new OmaError(stop.detail, exitCodeOf(stop)))));
  }

  get deadline(): Date | undefined {
    return Number.isFinite(this.#core.scope.deadline) ? new Date(this.#core.scope.deadline) : undefined;
  }

  async run(command: string | readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const run = this.#run(typeof command === "string" ? command : [...command], options);
    this.#running.add(run);
    try {
      return await run;
    } finally {
      this.#running.delete(run);
    }
  }

  status(): SessionStatus {
    if (!this.#closing) this.#core.poll();
    return sessionStatus(new SessionView(this.#core.folder, this.#core.state, this.#core.now()));
  }

  async cancel(): Promise<void> {
    if (this.#closing) throw new OmaError(`session ${this.id} has been closed by this process`);
    this.#core.cancel();
    await Promise.allSettled([...this.#running, this.#core.flush()]);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    this.#core.interrupt("the session was closed by its host");
    await Promise.allSettled(this.#running);
    await this.#core.close();
  }

  async #run(command: string | string[], options: RunOptions): Promise<RunResult> {
    const core = this.#core;
    const spec = specOf(command, options, this.#config);
    if (core.scope.stop) return resultOf(stopped(core.scope.stop));
    try {
      const job = await claimJob(core, { specs: [spec], settings: {}, defaultIds: options.id ? [] : [spec.id] });
      const verdicts = await runJob(core, job, {
        config: this.#config,
        wiring: { stdio: STDIO[options.stdio ?? "log"] },
      });
      const [[id, verdict] = ["", stopped({ reason: "error", detail: "nothing ran" })]] = verdicts;
      const { attempts = 0, trees = [] } = core.state.tasks.get(id) ?? {};
      const log = trees.findLast(({ start }) => start.step === "command")?.start.log;
      const survivors = trees.flatMap(({ end }) => end?.survivors ?? []);
      const exitCode = verdict.exitCode || (survivors.length > 0 ? EXIT.error : EXIT.ok);
      return { ...resultOf(verdict), exitCode, attempts, log: log && resolve(core.folder, log), survivors };
    } catch (error) {
      if (error instanceof Refusal) return resultOf(stopped(error.stop));
      throw error;
    }
  }
}

function specOf(run: string | string[], options: RunOptions, config: Config): ReturnType<typeof baseSpec> {
  const { id = "run", cwd, env, stdio = "log", verify, retries, maxMemoryMb } = options;
  if (!Object.hasOwn(STDIO, stdio)) throw new OmaError(`stdio: expected "log", "inherit" or "ignore", got ${stdio}`);
  if (options.idleTimeoutSeconds !== undefined && stdio !== "log")
    throw new OmaError('idleTimeoutSeconds needs stdio: "log"');
  if (retries !== undefined && !(Number.isInteger(retries) && retries >= 0 && retries <= LIMITS.retries)) {
    throw new OmaError(`retries: expected a whole number from 0 to ${LIMITS.retries}, got ${retries}`);
  }
  if (maxMemoryMb !== undefined && !(maxMemoryMb > 0 && Number.isFinite(maxMemoryMb))) {
    throw new OmaError(`maxMemoryMb: expected a number above 0, got ${maxMemoryMb}`);
  }
  const words = [run, verify ?? [], Object.entries(env ?? {})].flat(2);
  if (words.some((word) => typeof word !== "string" || word.includes("\0"))) {
    throw new OmaError("a command and its environment must be text, without NUL characters");
  }
  const draft = {
    run,
    env,
    verify,
    retries,
    max_memory_mb: maxMemoryMb,
    backoff_seconds: seconds(options.backoffSeconds, "backoffSeconds", { mayBeZero: true }),
    timeout_seconds: seconds(options.timeoutSeconds, "timeoutSeconds"),
    idle_timeout_seconds: seconds(options.idleTimeoutSeconds, "idleTimeoutSeconds"),
  };
  return baseSpec(
    checkName(id, "id"),
    draft,
    cwd === undefined ? process.cwd() : requireFolder(resolve(cwd), "cwd"),
    config,
  );
}

function resultOf({ outcome, exitCode, stop, reason }: Verdict): RunResult {
  return { state: outcome, exitCode, stopReason: stop?.reason, reason, attempts: 0, survivors: [] };
}

function seconds(value: number | undefined, name: string, range?: { mayBeZero: boolean }): number | undefined {
  return value === undefined ? undefined : checkSeconds(value, name, range);
}

function instant(deadline: Date | string): number {
  return parseInstant(deadline instanceof Date ? (deadline.toJSON() ?? "Invalid Date") : deadline, "deadline");
}
