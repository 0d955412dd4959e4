import { basename } from "node:path";
import type { ConfiguredSite } from "../config/call-site";
import { EXIT, OmaError } from "../errors";
import { Journal } from "../journal/journal";
import type { Landing } from "../journal/landing";
import { randomId } from "../journal/names";
import { Recorder } from "../journal/recorder";
import type { SessionState, TaskRecord } from "../journal/state";
import { exitCodeOf } from "../journal/stops";
import { describeCopy } from "../journal/store/deed";
import { findSessionFolder } from "../journal/store/locations";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { SessionView, viewJournal, viewSession } from "../session/view";
import { landTasks } from "../tasks/land/land";
import type { LandOptions, LandOrder } from "../tasks/land/order";
import { checkTargets } from "../tasks/land/preflight";
import { findNamedTasks, tasksWithBranches, withNeedsInOrder } from "../tasks/land/selection";
import type { Job } from "../tasks/run/assignment";
import type { Observer } from "./observer";
import { checkOnRunner } from "./remote-jobs";
import { supervise } from "./supervise";
import { latestContinuation } from "./way-forward";

const MAX_STEM_LENGTH = 20;

export interface LandRequest extends LandOptions {
  /** Ids or agents. Default: every task that has a branch. */
  tasks?: string[];
}

export interface LandResult {
  /** The session that holds the tasks. */
  sessionId: string;
  landings: Landing[];
  exitCode: number;
}

type Reports = Pick<LandOrder, "notice" | "record">;

/** Lands a session's work under that session's budget or, if it has closed, under a new session's. */
export async function land(
  opening: OpenRequest & { id: string },
  request: LandRequest,
  observer: Observer,
): Promise<LandResult & { session: Session }> {
  const { site, id } = opening;
  const { folder, state, closure } = latestContinuation(viewSession(findSessionFolder(site, id)));
  if (state.copiedFrom !== undefined) throw new OmaError(describeCopy(folder, state.copiedFrom));
  if (basename(folder) !== id) observer.notice(`session ${id} has been continued as ${basename(folder)}`);
  await checkRequest(site, state, request);
  if (!closure && !request.dryRun) {
    return supervise({ ...opening, folder }, observer, (session) =>
      landRequested(session, viewOf(session), request, reportsTo(session, observer)),
    );
  }
  const journal = new Journal(folder, request.dryRun ? "read" : "append");
  try {
    return await supervise(otherSession(opening, folder, request), observer, async (session) => {
      if (!request.dryRun) observer.notice(`session ${basename(folder)} has closed; landing as session ${session.id}`);
      const recorder = new Recorder(journal);
      const record = (landing: Landing): void =>
        recorder.record({ type: "landing", skippable: true, at: session.clock.now(), session: session.id, ...landing });
      const result = await landRequested(session, viewJournal(journal), request, { notice: observer.notice, record });
      await recorder.flush();
      if (recorder.failure) observer.notice(recorder.failure);
      return result;
    });
  } finally {
    journal.close();
  }
}

/** The same for a caller that holds an open session, as the library does. */
export async function landInSession(session: Session, request: LandRequest, observer: Observer): Promise<LandResult> {
  await session.ledger.flush();
  session.poll();
  await checkRequest(session.site, session.state, request);
  const reports = reportsTo(session, observer);
  return landRequested(session, viewOf(session), request, request.dryRun ? { ...reports, record() {} } : reports);
}

/** Lands those of a job's tasks that were given `land`, once the job has run. Returns the landing's exit code. */
export async function landJob(session: Session, job: Job, wanted: TaskRecord[], observer: Observer): Promise<number> {
  if (job.settings.failFast && wanted.some(({ finish }) => finish?.outcome !== "completed")) {
    observer.notice("--fail-fast: nothing is landed, since a task did not complete");
    return EXIT.failed;
  }
  const tasks = withNeedsInOrder(session.state, wanted);
  const { settings, setups = settings.setup === undefined ? [] : [settings.setup] } = job;
  const order = { tasks, askedBy: "job", finishedSetups: setups, ...reportsTo(session, observer) } as const;
  return (await carryOut(session, viewOf(session), order)).exitCode;
}

function landRequested(
  session: Session,
  view: SessionView,
  request: LandRequest,
  reports: Reports,
): Promise<LandResult> {
  return carryOut(session, view, {
    ...request,
    ...reports,
    tasks: chooseTasks(view.state, request),
    askedBy: "command",
  });
}

async function carryOut(
  session: Session,
  view: SessionView,
  order: Omit<LandOrder, "source" | "verifyFolder" | "checkOnRunner">,
): Promise<LandResult> {
  const { cwd } = session.site;
  const verifyFolder = order.verify === undefined ? (view.state.header?.root ?? cwd) : cwd;
  const landings = await landTasks(session, { ...order, source: view.state, verifyFolder, checkOnRunner }, view);
  await session.ledger.flush();
  const { stop } = session.scope;
  const failure = stop ? exitCodeOf(stop) : EXIT.failed;
  const exitCode = landings.every(({ status }) => status === "landed") ? EXIT.ok : failure;
  return { sessionId: basename(view.folder), landings, exitCode };
}

async function checkRequest(site: ConfiguredSite, state: SessionState, request: LandRequest): Promise<void> {
  if (state.needsUpgrade) throw new OmaError(state.needsUpgrade);
  if (request.verify !== undefined && String(request.verify).trim() === "") throw new OmaError("--verify is empty");
  const targets = chooseTasks(state, request).flatMap(({ worktree, settings }) =>
    worktree ? [{ folder: worktree.repository, into: request.into ?? settings.land?.into }] : [],
  );
  await checkTargets(site, targets);
}

function chooseTasks(state: SessionState, { tasks: names = [] }: LandRequest): TaskRecord[] {
  const wanted = names.length > 0 ? findNamedTasks(state, names) : tasksWithBranches(state);
  if (wanted.length > 0) return withNeedsInOrder(state, wanted);
  throw new OmaError(`session ${state.header?.id} has nothing to land: none of its tasks had "isolation: worktree"`);
}

/** A dry run needs a session only to supervise git, and leaves none behind. */
function otherSession(opening: OpenRequest, folder: string, { dryRun }: LandRequest): OpenRequest {
  const { site } = opening;
  if (!dryRun)
    return { ...opening, id: `${[...basename(folder)].slice(0, MAX_STEM_LENGTH).join("")}-land-${randomId(6)}` };
  const unnamed = { ...site, variables: { ...site.variables, OMA_SESSION_ID: undefined } };
  return { ...opening, site: unnamed, id: undefined, disposable: true };
}

function reportsTo({ ledger }: Session, { notice }: Observer): Reports {
  return { notice, record: (landing) => ledger.record({ type: "landing", skippable: true, ...landing }) };
}

function viewOf({ folder, state, clock }: Session): SessionView {
  return new SessionView(folder, state, clock.now());
}
