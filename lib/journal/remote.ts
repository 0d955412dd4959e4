// The records of jobs that run tasks on other machines, and what they add up to.
import * as v from "valibot";
import { type EventIn, event, maybe, number, SKIPPABLE, text, texts } from "./shapes";

/** Without a leading dash, which the engine's client would take for an option. */
const name = v.pipe(text, v.regex(/^[^-]/));

/** Where a job is, fixed at its start, so that another shell or a changed config still finds it. It holds no secret. */
const address = v.object({
  engine: v.picklist(["docker", "podman", "ssh", "slurm", "kubernetes"]),
  host: maybe(name),
  context: maybe(name),
  namespace: maybe(name),
  /** The variables that choose where the client connects. One that is absent was not set. */
  variables: v.record(text, text),
  /** Folders that go before the host's own PATH. */
  path: texts,
});

const phase = v.picklist(["queued", "running", "stopping"]);

export const REMOTE_EVENTS = {
  /** Written before the job is created. A name may be anybody's, so only the marker identifies the job. */
  "remote-job": event("remote-job", {
    marker: v.pipe(text, v.regex(/^[\da-f]{32}$/)),
    name: v.pipe(text, v.regex(/^oma-[a-z\d-]+$/)),
    task: text,
    owner: text,
    runner: text,
    address,
    graceMs: number,
  }),
  "remote-phase": event("remote-phase", { ...SKIPPABLE, marker: text, task: text, phase, detail: maybe(text) }),
  /** With `failure`, the job is not confirmed gone. */
  "remote-end": event("remote-end", { marker: text, task: text, failure: maybe(text) }),
};

export type Address = v.InferOutput<typeof address>;
export type RemotePhase = v.InferOutput<typeof phase>;

export interface RemoteJobRecord {
  start: v.InferOutput<(typeof REMOTE_EVENTS)["remote-job"]>;
  phase: RemotePhase;
  /** What the engine says that a queued job waits for. */
  detail?: string;
  /** Why the last try at ending the job did not confirm it gone. */
  failure?: string;
}

export interface SessionRemoteJobs {
  /** The jobs that are not confirmed gone, by marker. */
  remoteJobs: Map<string, RemoteJobRecord>;
}

export interface TaskRemoteJob {
  /** The latest, until somebody has tried to end it. */
  remoteJob?: RemoteJobRecord;
}

export function applyToRemoteJobs(
  { remoteJobs }: SessionRemoteJobs,
  task: TaskRemoteJob | undefined,
  event: EventIn<typeof REMOTE_EVENTS>,
): void {
  if (event.type === "remote-job") {
    const job: RemoteJobRecord = { start: event, phase: "queued" };
    remoteJobs.set(event.marker, job);
    if (task) task.remoteJob = job;
    return;
  }
  const job = remoteJobs.get(event.marker);
  if (!job) return;
  if (event.type === "remote-phase") {
    Object.assign(job, { phase: event.phase, detail: event.detail });
    return;
  }
  job.failure = event.failure;
  if (event.failure === undefined) remoteJobs.delete(event.marker);
  if (task?.remoteJob === job) task.remoteJob = undefined;
}

/** What a task waits for while its job has not started. Nothing if the task is not queued. */
export function describeQueueing({ remoteJob: job }: TaskRemoteJob): string | undefined {
  if (job?.phase !== "queued") return undefined;
  return `queued on ${job.start.runner}${job.detail === undefined ? "" : `: ${job.detail}`}`;
}

/** A job that is not confirmed gone, in the shape of a surviving process. No process has the PID 0. */
export function asSurvivor({ start, failure }: RemoteJobRecord): {
  pid: 0;
  start: string;
  command: string;
  task: string;
} {
  const command = `job ${start.name} on runner ${start.runner}${failure === undefined ? "" : `: ${failure}`}`;
  return { pid: 0, start: "0", command, task: start.task };
}
