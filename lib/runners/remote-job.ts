import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallSite } from "../config/call-site";
import type { RunnerConfig } from "../config/runners";
import { formatDuration, secondsToMs } from "../config/time";
import { errorMessage, OmaError } from "../errors";
import type { Address } from "../journal/remote";
import type { Engine, JobIdentity, JobOrder } from "./engines/engine";
import { clientFor, ENGINES } from "./engines/registry";
import { bootstrapCommand } from "./link/bootstrap";
import { Link } from "./link/link";
import { HANDOVER_MS } from "./link/to-host";

const DEFAULT_SILENCE_SECONDS = 30;
/** For a client to exit once its job has nothing more to stop. */
const EXIT_PATIENCE_MS = 2000;
/** On top of the grace, for an engine to confirm that a job is gone. By default Slurm kills 30 seconds after its TERM. */
const END_PATIENCE_MS = 40_000;

/** How often an engine is asked. The pause grows by a share of the wait so far, because others use the engine too. */
interface Pace {
  firstMs: number;
  share: number;
  longestMs: number;
}

/** For an answer that the next step waits for. */
const EAGER: Pace = { firstMs: 100, share: 0.1, longestMs: 5000 };
/** For an answer that only explains a wait. */
const LEISURELY: Pace = { firstMs: 1000, share: 0.5, longestMs: 20_000 };

export interface JobRequest {
  site: CallSite;
  runner: RunnerConfig;
  address: Address;
  graceMs: number;
  /** Infinite without a deadline. */
  leftMs: number;
}

/** One job on an engine, from its creation to the proof that it is gone. It knows nothing of sessions or tasks. */
export class RemoteJob {
  readonly order: JobOrder;
  readonly #site: CallSite;
  readonly #engine: Engine;
  #link?: Link;
  #mayExist = false;

  constructor({ site, runner, address, graceMs, leftMs }: JobRequest) {
    const marker = randomBytes(16).toString("hex");
    const silenceMs = secondsToMs(runner.silence_seconds ?? DEFAULT_SILENCE_SECONDS);
    const command = bootstrapCommand({ marker, silenceMs, path: address.path });
    const backstopSeconds = Number.isFinite(leftMs) ? Math.ceil((leftMs + graceMs + HANDOVER_MS) / 1000) : undefined;
    const name = `oma-${randomBytes(8).toString("hex")}`;
    this.order = { name, marker, address, runner, command, silenceMs, graceMs, backstopSeconds };
    this.#site = site;
    this.#engine = ENGINES[address.engine];
  }

  /** Resolves once an oma runs in the job. `onQueued` hears what the engine says that the job waits for. */
  async open(signal: AbortSignal, onQueued: (detail: string) => void): Promise<Link> {
    const { order } = this;
    const client = clientFor(order.address, this.#site);
    signal.throwIfAborted();
    if (this.#engine.create) {
      this.#mayExist = true;
      // Not cut short by a stop, or the job might appear after it had been looked for.
      await this.#engine.create(client, order);
      await this.#watchQueue(signal, onQueued);
    }
    const lingerMs = order.graceMs + EXIT_PATIENCE_MS;
    const link = new Link({ ...client.invocation(this.#engine.connect(order)), lingerMs });
    [this.#link, this.#mayExist] = [link, true];

    const watch = new AbortController();
    const abort = (): void => link.hangUp("it was stopped");
    signal.addEventListener("abort", abort);
    const greeted = link.greet(order.silenceMs);
    try {
      const watched = this.#engine.create ? greeted : this.#watchQueue(watch.signal, onQueued);
      await Promise.race([greeted, watched.then(() => greeted)]);
      return link;
    } finally {
      watch.abort();
      signal.removeEventListener("abort", abort);
    }
  }

  /** Ends the job, whatever state it is in. Returns why it is not confirmed gone, if it is not. */
  async close(): Promise<string | undefined> {
    const [link, { graceMs }] = [this.#link, this.order];
    // A job that has not started does not read its input, so there is nothing to wait for.
    await link?.close(link.host ? EXIT_PATIENCE_MS : 0);
    const leftNothing = this.#engine.endsWithItsOma && (link?.hasSaidBye || !link?.hasSaidHello);
    return this.#mayExist && !leftNothing ? endJob({ ...this.order, graceMs }, this.#site) : undefined;
  }

  /** Throws if the job can never start. An engine that fails to answer once is asked again. */
  async #watchQueue(signal: AbortSignal, onQueued: (detail: string) => void): Promise<void> {
    const client = clientFor(this.order.address, this.#site, signal);
    const since = performance.now();
    let answeredAt = since;
    while (this.#engine.find) {
      const waitedMs = performance.now() - since;
      await sleep(pauseAfter(waitedMs, this.#engine.create ? EAGER : LEISURELY), undefined, { signal });
      const sighting = await this.#engine.find(client, this.order, waitedMs).catch((error) => {
        if (performance.now() - answeredAt > this.order.silenceMs) throw error;
      });
      if (!sighting) continue;
      answeredAt = performance.now();
      if (sighting.state === "started") return;
      if (sighting.state === "failed") throw new OmaError(sighting.detail);
      if (sighting.detail !== undefined) onQueued(sighting.detail);
    }
  }
}

/** Ends a job by identity. Returns why it is not confirmed gone, if it is not. */
export async function endJob(job: JobIdentity & { graceMs: number }, site: CallSite): Promise<string | undefined> {
  const [client, since] = [clientFor(job.address, site), performance.now()];
  const patienceMs = job.graceMs + END_PATIENCE_MS;
  try {
    while (!(await ENGINES[job.address.engine].end(client, job))) {
      const waitedMs = performance.now() - since;
      if (waitedMs > patienceMs) return `it was still there after ${formatDuration(patienceMs)}`;
      await sleep(pauseAfter(waitedMs, EAGER));
    }
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}

function pauseAfter(waitedMs: number, { firstMs, share, longestMs }: Pace): number {
  return Math.min(firstMs + waitedMs * share, longestMs);
}
