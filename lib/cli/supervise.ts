import { basename } from "node:path";
import { type Config, loadConfig } from "../config/config";
import type { Project } from "../config/project";
import { formatInstant } from "../config/time";
import { EXIT, OmaError } from "../errors";
import type { Deadline } from "../journal/records";
import type { SessionState } from "../journal/state";
import { adoptOrphans } from "../process/orphans";
import { closure } from "../session/admission";
import { type OpenRequest, openSession } from "../session/open";
import type { Session } from "../session/session";
import type { SessionView } from "../session/view";
import { Refusal } from "../tasks/run/assignment";
import { projectOf } from "./command";
import { describeProcesses, freshBudgetLine } from "./messages";
import type { BudgetFlags, ProjectFlags } from "./options";
import { allowBlockingWrites, say } from "./output";
import { handleSignals } from "./signals";

export interface Setting {
  project: Project;
  config: Config;
}

export async function loadSetting(flags: ProjectFlags): Promise<Setting> {
  const project = projectOf(flags);
  return { project, config: await loadConfig(project.configFiles) };
}

export function openRequest(command: string, setting: Setting, flags: BudgetFlags): OpenRequest {
  const { sessionId: id, timeoutSeconds = flags.timeout, deadline, graceSeconds } = flags;
  return { ...setting, command, id, timeoutSeconds, deadline, graceSeconds };
}

export interface Supervised {
  /** Closed by now. */
  session: Session;
  exitCode: number;
}

/** The frame of every command that starts work. `work` gives the exit code, or nothing if it has handed the work on. */
export async function supervise(
  request: OpenRequest,
  work: (session: Session) => Promise<number | undefined>,
): Promise<Supervised> {
  adoptOrphans();
  const session = await openSession(request);
  const releaseSignals = handleSignals(session);
  const { notice } = session.parts.resolution;
  if (notice && !session.scope.stop) say(notice);
  let exitCode: number | undefined;
  try {
    exitCode = await work(session);
    await session.stopLingering();
    await session.flush();
    if (reportTrouble(session) && exitCode === EXIT.ok) exitCode = EXIT.error;
  } catch (error) {
    throw error instanceof Refusal ? explainRefusal(error, session) : error;
  } finally {
    await session.close(exitCode);
    releaseSignals();
    allowBlockingWrites();
  }
  return { session, exitCode: exitCode ?? EXIT.ok };
}

function reportTrouble({ survivors, recordingFailure }: Session): boolean {
  if (survivors.length > 0) say(`could not stop ${describeProcesses(survivors)}; see "oma cleanup"`);
  if (recordingFailure) say(recordingFailure);
  return survivors.length > 0 || recordingFailure !== undefined;
}

/** A nested command has a deadline of its own, and cannot start a new budget. */
function explainRefusal(refusal: Refusal, { state, parts, isNested }: Session): OmaError {
  return isNested ? withDeadline(refusal, parts.resolution.deadline) : withWayForward(refusal, state);
}

/** The refusal that admission would give, for a command that has only looked so far. */
export function refuseIfClosed({ folder, closure: stop, state }: SessionView): void {
  if (stop) throw withWayForward(new Refusal(basename(folder), stop), state);
}

function withWayForward(refusal: Refusal, state: SessionState): OmaError {
  const { message, exitCode } = withDeadline(refusal, state.deadline);
  const canGoOn = closure(state, Date.now()) && state.tasks.size > 0;
  const hint = canGoOn ? `\nTo go on with a new budget: ${freshBudgetLine(refusal.sessionId, state)}` : "";
  return new OmaError(message + hint, exitCode);
}

function withDeadline(refusal: Refusal, deadline: Deadline | undefined): OmaError {
  if (refusal.stop.reason !== "timeout" || !deadline) return refusal;
  return new OmaError(
    `${refusal.message} (${formatInstant(deadline.time)}, from ${deadline.source})`,
    refusal.exitCode,
  );
}
