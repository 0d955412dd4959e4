// Where operations meet jobs on runners. The runners' code is loaded only if there is such a job.
import { basename } from "node:path";
import type { CallSite } from "../config/call-site";
import { errorMessage } from "../errors";
import { Journal } from "../journal/journal";
import { asSurvivor, type RemoteJobRecord } from "../journal/remote";
import type { Check, TaskSpec } from "../journal/task-spec";
import type { Worktree } from "../journal/worktrees";
import type { CleanupFinding, CleanupSurvey } from "../recover/cleanup";
import type { Session } from "../session/session";
import type { SessionView, Survivor } from "../session/view";
import type { Attempt } from "../tasks/run/attempt";
import type { EngineOptions } from "../tasks/run/engine";
import type { Verdict } from "../tasks/run/verdict";

/** A job as cleanup lists it. */
export interface JobFinding {
  folder: string;
  marker: string;
  finding: CleanupFinding;
}

export async function loadRemotePerformers(
  session: Session,
  specs: TaskSpec[],
): Promise<EngineOptions["createRemotePerformer"]> {
  if (specs.every(({ runner }) => runner === undefined)) return undefined;
  return (await import("../runners/home/performer")).remotePerformers(session);
}

export async function checkOnRunner(attempt: Attempt, check: Check, trial: Worktree): Promise<Verdict> {
  return (await import("../runners/home/trial")).checkOnRunner(attempt, check, trial);
}

/** Call it once the session, or the task, has been cancelled. */
export async function endCancelledJobs(journal: Journal, site: CallSite, task?: string): Promise<Survivor[]> {
  if (journal.state.remoteJobs.size === 0) return [];
  const left = await recall(journal.folder, site, ({ start }) => task === undefined || start.task === task);
  return left.map(asSurvivor);
}

/** Ends the jobs that no command looks after any more. */
export async function endAbandonedJobs(view: SessionView, site: CallSite): Promise<Survivor[]> {
  const markers = [...view.state.remoteJobs].filter(([, job]) => whyAbandoned(view, job)).map(([marker]) => marker);
  if (markers.length === 0) return [];
  return (await recall(view.folder, site, ({ start }) => markers.includes(start.marker))).map(asSurvivor);
}

/** Only looks, and only at the journals. */
export function surveyJobs({ sessions }: CleanupSurvey): JobFinding[] {
  return sessions.flatMap(({ view }) =>
    [...view.state.remoteJobs].map(([marker, job]): JobFinding => {
      const { pid, command, task } = asSurvivor({ ...job, failure: undefined });
      const why = whyAbandoned(view, job) ?? (view.closure && `its session is closed: ${view.closure.detail}`);
      const [action, reason] = why ? (["stop", why] as const) : (["leave", "its oma command is running"] as const);
      return {
        folder: view.folder,
        marker,
        finding: { pid, command, session: basename(view.folder), task, action, reason },
      };
    }),
  );
}

/** Ends what `surveyJobs` has marked, and rewrites its findings to say what happened. */
export async function cleanUpJobs(jobs: JobFinding[], site: CallSite): Promise<void> {
  const doomed = new Map(jobs.filter(({ finding }) => finding.action === "stop").map((job) => [job.marker, job]));
  for (const folder of new Set([...doomed.values()].map((job) => job.folder))) {
    const failureOf = await recall(folder, site, ({ start }) => doomed.has(start.marker)).then(
      (left) => (marker: string) => left.find(({ start }) => start.marker === marker)?.failure,
      (error) => () => errorMessage(error),
    );
    for (const { marker, finding } of [...doomed.values()].filter((job) => job.folder === folder)) {
      const reason = failureOf(marker);
      Object.assign(finding, reason === undefined ? { action: "stopped" } : { action: "unreachable", reason });
    }
  }
}

function whyAbandoned(view: SessionView, { start, failure }: RemoteJobRecord): string | undefined {
  if (failure !== undefined) return "it was not confirmed gone earlier";
  return view.isAlive(start.owner) ? undefined : "its oma command is gone";
}

async function recall(
  folder: string,
  site: CallSite,
  isTarget: (job: RemoteJobRecord) => boolean,
): Promise<RemoteJobRecord[]> {
  const { recallJobs } = await import("../runners/recall");
  const journal = Journal.follow(folder);
  return recallJobs(journal, site, isTarget).finally(() => journal.close());
}
