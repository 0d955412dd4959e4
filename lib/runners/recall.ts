// Jobs that another command started, known only from the journal.
import type { CallSite } from "../config/call-site";
import type { JournalEvent } from "../journal/events";
import type { Journal } from "../journal/journal";
import { after, LOCK_PATIENCE_IN_STOP_MS, whileLocked } from "../journal/lock";
import type { RemoteJobRecord } from "../journal/remote";
import { pollUntil } from "../process/wait";
import { viewJournal } from "../session/view";
import { HANDOVER_MS } from "./link/to-host";
import { endJob } from "./remote-job";

/** A healthy owner hears of a stop within a heartbeat. */
const FROZEN_AFTER_MS = 3000;

/**
 * Ends jobs by identity, whether their owners are healthy, frozen or dead, and returns those that are not confirmed gone.
 * A healthy owner goes first, because only it can take in the last checkpoint.
 */
export async function recallJobs(
  journal: Journal,
  site: CallSite,
  isTarget: (job: RemoteJobRecord) => boolean,
): Promise<RemoteJobRecord[]> {
  journal.refresh();
  const targets = [...journal.state.remoteJobs.values()].filter(isTarget);
  const left = await Promise.all(targets.map((job) => recall(journal, site, job)));
  return left.flat();
}

async function recall(journal: Journal, site: CallSite, job: RemoteJobRecord): Promise<RemoteJobRecord[]> {
  const { marker, task, owner, graceMs } = job.start;
  const { remoteJobs, tasks } = journal.state;
  const isOwnerDone = (): boolean => !viewJournal(journal).isAlive(owner) || !remoteJobs.has(marker) || !!job.failure;
  const isOwnerAwake = await pollUntil(() => isOwnerDone() || job.phase === "stopping", FROZEN_AFTER_MS);
  if (isOwnerAwake) await pollUntil(isOwnerDone, graceMs + HANDOVER_MS);
  if (!remoteJobs.has(marker)) return [];

  const failure = await endJob(job.start, site);
  const record = (): void => {
    const at = Date.now();
    const steps = tasks.get(task)?.trees.filter(({ start, end }) => start.remote === marker && !end) ?? [];
    const ends = steps.map(({ start }): JournalEvent => ({ type: "end", at, tree: start.tree }));
    journal.append([...ends, { type: "remote-end", at, marker, task, failure }]);
  };
  // If the journal cannot be written, the next look at this job finds it gone all the same.
  await whileLocked([journal], record, after(LOCK_PATIENCE_IN_STOP_MS)).catch(() => {});
  return failure === undefined ? [] : [{ ...job, failure }];
}
