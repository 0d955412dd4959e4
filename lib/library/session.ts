import { configureSite, locateSite } from "../config/call-site";
import { OmaError } from "../errors";
import { sessionStatus } from "../inspect/status";
import { exitCodeOf } from "../journal/stops";
import { restoreDocumentedPath } from "../journal/store/locations";
import { keepingAwake } from "../process/awake";
import { openSession as openCore } from "../session/open";
import type { Session as Core } from "../session/session";
import { SessionView } from "../session/view";
import { readSessionOptions } from "./arguments";
import { EventFeed } from "./events";
import { run } from "./run";
import type * as Api from "./types";

/** Installs no signal handlers and never exits the process. If the process dies, its commands are stopped all the same. */
export async function openSession(options: Api.SessionOptions = {}): Promise<Api.Session> {
  const { id, projectRoot, budget } = readSessionOptions(options);
  const site = await configureSite(locateSite(process.cwd(), { ...process.env }, projectRoot));
  const { session } = await openCore({ site, command: "library", id, ...budget });
  return new LibrarySession(session);
}

class LibrarySession implements Api.Session {
  readonly id: string;
  readonly signal: AbortSignal;
  readonly #core: Core;
  readonly #feed: EventFeed;
  readonly #calls = new Set<Promise<unknown>>();
  #closing?: Promise<void>;

  constructor(core: Core) {
    const controller = new AbortController();
    this.id = core.id;
    this.signal = controller.signal;
    this.#core = core;
    this.#feed = new EventFeed(core);
    // Deferred, so that the host's listeners never run under the journal's lock.
    core.scope.onStop((stop) => queueMicrotask(() => controller.abort(new OmaError(stop.detail, exitCodeOf(stop)))));
  }

  get deadline(): Date | undefined {
    return Number.isFinite(this.#core.scope.deadline) ? new Date(this.#core.scope.deadline) : undefined;
  }

  run(command: string | readonly string[], options: Api.RunOptions = {}): Promise<Api.RunResult> {
    return this.#track(run(this.#core, command, options));
  }

  spawn(options: Api.SpawnOptions): Promise<Api.SpawnResult> {
    return this.#track(import("./jobs").then(({ spawn }) => spawn(this.#core, options)));
  }

  parallel(job: Api.Job | string, options: Api.CallOptions = {}): Promise<Api.JobResult> {
    return this.#track(import("./jobs").then(({ parallel }) => parallel(this.#core, job, options)));
  }

  resume(options: Api.ResumeOptions = {}): Promise<Api.JobResult> {
    return this.#track(import("./jobs").then(({ resume }) => resume(this.#core, options)));
  }

  tell(task: string, message: string, options: Api.TellOptions = {}): Promise<Api.Delivery> {
    return this.#track(import("./jobs").then(({ tell }) => tell(this.#core, { ...options, task, message })));
  }

  land(options: Api.LandOptions = {}): Promise<Api.LandResult> {
    return this.#track(import("./jobs").then(({ land }) => land(this.#core, options)));
  }

  events(): AsyncIterableIterator<Api.SessionEvent> {
    return this.#feed.read();
  }

  status(): Api.SessionStatus {
    if (!this.#closing) this.#core.poll();
    return sessionStatus(new SessionView(this.#core.folder, this.#core.state, this.#core.clock.now()));
  }

  async cancel(): Promise<void> {
    if (this.#closing) throw new OmaError(`session ${this.id} has been closed by this process`);
    this.#core.cancel();
    await Promise.allSettled([...this.#calls, this.#core.ledger.flush()]);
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
    await Promise.allSettled(this.#calls);
    await this.#core.leave().finally(() => this.#feed.end());
    restoreDocumentedPath(this.#core.site);
  }

  /** So that `cancel` and `close` can wait for the call. */
  async #track<Result>(call: Promise<Result>): Promise<Result> {
    this.#calls.add(call);
    try {
      return await keepingAwake(this.#core.site.variables, () => call);
    } finally {
      this.#calls.delete(call);
    }
  }
}
