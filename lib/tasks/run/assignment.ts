import { OmaError } from "../../errors";
import type { Fact } from "../../journal/events";
import { asSurvivor } from "../../journal/remote";
import type { SessionState, TaskRecord } from "../../journal/state";
import { exitCodeOf, type Stop } from "../../journal/stops";
import type { JobSettings, TaskSpec } from "../../journal/task-spec";
import type { Command } from "../../process/command";
import type { Session } from "../../session/session";
import { SessionView } from "../../session/view";

/** The tasks of one command. */
export interface Job {
  specs: TaskSpec[];
  settings: JobSettings;
  /** In place of the one in `settings`, for tasks that came from several files. */
  setups?: Command[];
}

/** A job whose tasks have not been assigned to a command. */
export interface NewJob extends Job {
  /** Ids that oma made up, and may change. */
  defaultIds: string[];
}

/** Work that was not admitted. */
export class Refusal extends OmaError {
  constructor(
    readonly sessionId: string,
    readonly stop: Stop,
  ) {
    super(`session ${sessionId} takes no new work: ${stop.detail}`, exitCodeOf(stop));
  }
}

export async function admitOrRefuse(session: Session, facts: () => Fact[], agent?: { vendor?: string }): Promise<void> {
  const stop = await session.admit({ scope: session.scope, agent, facts });
  session.quotas.recordIfCapped(stop);
  if (stop) throw new Refusal(session.id, stop);
}

/** Makes the tasks this command's, so that no other runs them meanwhile. Returns the job with its final ids. */
export async function assignJob(session: Session, job: NewJob): Promise<Job> {
  const { settings } = job;
  let specs = job.specs;
  if (session.quotas.lowest("costUsd") !== undefined && specs.some(({ vendors }) => vendors)) {
    await (await import("../agent/pricing")).refuseUnpricedModels(session, specs);
  }
  await admitOrRefuse(session, () => {
    if (session.state.tasks.size > 0) specs = withFreeIds(new SessionView(session.folder, session.state), job);
    return [{ type: "tasks", owner: session.ownerId, settings, specs }];
  });
  return { specs, settings };
}

/** Why a task may not be started now, if it may not. */
export function whyBusy(view: SessionView, task: TaskRecord): string | undefined {
  if (view.isTaken(task)) return task.begun ? `run ${task.begun.run} has not been finished` : "it is already running";
  const job = [...view.state.remoteJobs.values()].find(({ start }) => start.task === task.spec.id);
  if (job) return `its last attempt is not confirmed gone (${asSurvivor(job).command}); see "oma cleanup"`;
  const left = task.trees.filter((tree) => view.isAbandoned(tree)).flatMap((tree) => view.remainsOf(tree));
  if (left.length === 0) return undefined;
  return `its last attempt is not confirmed gone (PID ${left.map(({ pid }) => pid).join(", ")}); see "oma cleanup"`;
}

function withFreeIds(view: SessionView, { specs, defaultIds }: NewJob): TaskSpec[] {
  const changeable = new Set(defaultIds);
  const taken = new Set(specs.map(({ id }) => id));
  const renamed = new Map<string, string>();
  for (const spec of specs) {
    const earlier = view.state.tasks.get(spec.id);
    if (!earlier) {
      if (changeable.has(spec.id) && isSpelt(view.state, spec.id))
        renamed.set(spec.id, freeId(spec.id, view.state, taken));
      else refuseOtherSpelling(view.state, spec.id);
      continue;
    }
    const busy = whyBusy(view, earlier);
    if (!changeable.has(spec.id)) {
      if (busy) throw new OmaError(`cannot start task ${spec.id}: ${busy}`);
    } else if (busy || !isAnotherTryAt(earlier, spec)) {
      renamed.set(spec.id, freeId(spec.id, view.state, taken));
    }
  }
  const rename = (id: string): string => renamed.get(id) ?? id;
  return specs.map((spec) => ({ ...spec, id: rename(spec.id), needs: spec.needs?.map(rename) }));
}

export function refuseOtherSpelling({ tasks, spellings }: SessionState, id: string): void {
  const other = tasks.has(id) ? undefined : spellings.get(id.toLowerCase());
  if (other !== undefined)
    throw new OmaError(`cannot start task ${id}: the session has a task ${other}, which differs only in case`);
}

function isSpelt({ spellings }: SessionState, id: string): boolean {
  return spellings.has(id.toLowerCase());
}

/** The same work, given again after it failed, is the same task; otherwise a resume would do it twice. */
function isAnotherTryAt({ spec: earlier, finish }: TaskRecord, spec: TaskSpec): boolean {
  const work = ({ prompt, run, workspace }: TaskSpec): string => JSON.stringify([prompt, run, workspace]);
  return finish?.outcome !== "completed" && work(earlier) === work(spec);
}

/** Numbered by the task's place in the session, so that the search is short however many share the name. */
function freeId(base: string, state: SessionState, taken: Set<string>): string {
  for (let number = state.tasks.has(`${base}-2`) ? state.tasks.size + 1 : 2; ; number++) {
    const id = `${base}-${number}`;
    if (isSpelt(state, id) || taken.has(id)) continue;
    taken.add(id);
    return id;
  }
}
