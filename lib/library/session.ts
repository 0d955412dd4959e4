import { resolve } from "node:path";
import { configureSite, locateSite } from "../config/call-site";
import { EXIT, OmaError } from "../errors";
import { sessionStatus } from "../inspect/status";
import { exitCodeOf, TASK_CANCELLED } from "../journal/stops";
import type { TaskSpec } from "../journal/task-spec";
import { NULL_DEVICE } from "../session/logs";
import { openSession as openCore } from "../session/open";
import type { Session as Core } from "../session/session";
import { SessionView } from "../session/view";
import { assignJob, Refusal } from "../tasks/run/assignment";
import { unattended } from "../tasks/run/attempt";
import type { Wiring } from "../tasks/run/command-worker";
import { type Job, runJob } from "../tasks/run/engine";
import { stopped, type Verdict } from "../tasks/run/verdict";
import { budgetOf, specOf } from "./arguments";
import type { RunOptions, RunResult, Session, SessionOptions, SessionStatus } from "./types";

/** Installs no signal handlers and never exits the process. If the process dies, its commands are stopped all the same. */
export async function openSession(options: SessionOptions = {}): Promise<Session> {
  const budget = budgetOf(options);
  const site = await configureSite(locateSite(process.cwd(), process.env, options.projectRoot));
  return new LibrarySession((await openCore({ site, command: "library", id: options.id, ...budget })).session);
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
  readonly #running = new Set<Promise<unknown>>();
  #closing?: Promise<void>;

  constructor(core: Core) {
    const controller = new AbortController();
    this.id = core.id;
    this.signal = controller.signal;
    this.#core = core;
    // Deferred, so that the host's listeners never run under the journal's lock.
    core.scope.onStop((stop) => queueMicrotask(() => controller.abort(new OmaError(stop.detail, exitCodeOf(stop)))));
  }

  get deadline(): Date | undefined {
    return Number.isFinite(this.#core.scope.deadline) ? new Date(this.#core.scope.deadline) : undefined;
  }

  async run(command: string | readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const run = this.#run(specOf(command, options, this.#core.site.config), options);
    this.#running.add(run);
    try {
      return await run;
    } finally {
      this.#running.delete(run);
    }
  }

  status(): SessionStatus {
    if (!this.#closing) this.#core.poll();
    return sessionStatus(new SessionView(this.#core.folder, this.#core.state, this.#core.clock.now()));
  }

  async cancel(): Promise<void> {
    if (this.#closing) throw new OmaError(`session ${this.id} has been closed by this process`);
    this.#core.cancel();
    await Promise.allSettled([...this.#running, this.#core.ledger.flush()]);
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
    await this.#core.leave();
  }

  async #run(spec: TaskSpec, options: RunOptions): Promise<RunResult> {
    const stop = this.#core.scope.stop ?? (options.signal?.aborted ? TASK_CANCELLED : undefined);
    if (stop) return resultOf(stopped(stop));
    try {
      const job = await assignJob(this.#core, { specs: [spec], settings: {}, defaultIds: options.id ? [] : [spec.id] });
      return await this.#runAssigned(job.specs[0]?.id ?? spec.id, job, options);
    } catch (error) {
      if (error instanceof Refusal) return resultOf(stopped(error.stop));
      throw error;
    }
  }

  async #runAssigned(id: string, job: Job, { stdio = "log", signal }: RunOptions): Promise<RunResult> {
    const core = this.#core;
    // A task that is run again keeps its history, which is no part of this result.
    const before = core.state.tasks.get(id);
    const [attemptsBefore, treesBefore] = [before?.attempts ?? 0, before?.trees.length ?? 0];
    const cancel = (): void => core.taskCancels.cancel(id);
    // A signal of its own, because Node warns when more than ten runs listen to one.
    const own = signal && AbortSignal.any([signal]);
    if (own?.aborted) cancel();
    own?.addEventListener("abort", cancel);
    const verdicts = await runJob(core, job, { wiring: { stdio: STDIO[stdio] } }).finally(() =>
      own?.removeEventListener("abort", cancel),
    );

    const verdict = verdicts.get(id) ?? stopped({ reason: "error", detail: "nothing ran" });
    const task = core.state.tasks.get(id);
    const trees = task?.trees.slice(treesBefore) ?? [];
    const log = trees.findLast(({ start }) => start.step === "command")?.start.log;
    const survivors = trees.flatMap(({ end }) => end?.survivors ?? []);
    return {
      ...resultOf(verdict),
      exitCode: verdict.exitCode || (survivors.length > 0 ? EXIT.error : EXIT.ok),
      attempts: (task?.attempts ?? 0) - attemptsBefore,
      log: log && resolve(core.folder, log),
      survivors,
    };
  }
}

function resultOf({ outcome, exitCode, stop, reason }: Verdict): RunResult {
  return { state: outcome, exitCode, stopReason: stop?.reason, reason, attempts: 0, survivors: [] };
}
