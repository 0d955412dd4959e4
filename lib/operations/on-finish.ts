// `session.on_finish`: the one command of the user's that may start after a stop.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../config/time";
import { errorMessage } from "../errors";
import { type SessionStatus, sessionStatus } from "../inspect/status";
import type { Stop } from "../journal/stops";
import { createTemporaryStore, holdsSession, LOGS } from "../journal/store/locations";
import type { Command } from "../process/command";
import { bookkeepingScope } from "../session/bookkeeping";
import { createLogFile, lastLine, readTail } from "../session/logs";
import type { Session } from "../session/session";
import { runStep, type StepResult } from "../session/step";
import { SessionView } from "../session/view";
import { isSupplied } from "../tasks/input/under-review";
import type { Observer } from "./observer";

const LIMIT_MS = 5000;
const GRACE_MS = 500;
const TAIL_BYTES = 400;
const OUT_OF_TIME: Stop = { reason: "timeout", detail: `it ran for more than ${formatDuration(LIMIT_MS)}` };
/** The commands that merely wrap another, and have no job of their own to announce. */
const WRAPPERS = ["run", "timeout"];

export interface FinishedJob {
  taskIds: string[];
  exitCode: number;
}

/** Never throws: whatever becomes of the command, the job has ended as it has. */
export async function runOnFinish(session: Session, job: FinishedJob, observer: Observer): Promise<void> {
  const { onFinish } = session.site.config;
  if (onFinish === undefined || isPartOfAnotherJob(session)) return;
  try {
    const specs = job.taskIds.flatMap((id) => session.state.tasks.get(id)?.spec ?? []);
    if (specs.some((spec) => isSupplied(onFinish.file, spec, session.site))) {
      observer.notice(`on_finish is not run: ${onFinish.file} is part of what a read-only task looked at`);
      return;
    }
    const failure = await announce(session, onFinish.command, job);
    if (failure) observer.notice(`on_finish failed: ${failure}`);
  } catch (error) {
    observer.notice(`on_finish failed: ${errorMessage(error)}`);
  }
}

/** The enclosing job announces its own end, with the nested tasks in its summary. */
export function isPartOfAnotherJob({ site, ledger }: Session): boolean {
  const markers = site.variables.OMA_EXECUTION_OWNER?.split(",") ?? [];
  return ledger.states.some(({ trees, owners }) =>
    markers.some((marker) => {
      const owner = owners.get(trees.get(marker)?.start.owner ?? "");
      return owner !== undefined && !WRAPPERS.includes(owner.join.command);
    }),
  );
}

/** Gives the reason if the command failed. */
async function announce(session: Session, command: Command, job: FinishedJob): Promise<string | undefined> {
  await session.ledger.flush();
  // Nothing is written back into a session that was deleted or moved.
  const folder = holdsSession(session.folder) ? join(session.folder, LOGS) : createTemporaryStore();
  const name = join(folder, `on-finish-${session.ownerId}`);
  const stdio = { stdin: `${name}.json`, stdout: `${name}.log`, stderr: `${name}.log` };
  createLogFile(stdio.stdin, `${JSON.stringify(summaryOf(session, job))}\n`);
  createLogFile(stdio.stdout);

  const afterStop = bookkeepingScope(session, session.scope, LIMIT_MS);
  const endsAt = session.clock.now() + LIMIT_MS;
  const scope = afterStop.child({ time: () => endsAt, stop: OUT_OF_TIME });
  try {
    const root = session.site.project.root ?? session.site.cwd;
    // A job also ends when its project is renamed or deleted.
    const cwd = existsSync(root) ? root : folder;
    const result = await runStep(session, { kind: "command", command, cwd, stdio, scope, maxGraceMs: GRACE_MS });
    return describeFailure(result, stdio.stdout, session.clock.now() >= endsAt);
  } finally {
    scope.dispose();
    afterStop.dispose();
    rmSync(stdio.stdin, { force: true });
  }
}

/** What `--json` prints once this command has left the session. */
function summaryOf(session: Session, { taskIds, exitCode }: FinishedJob): SessionStatus & { exitCode: number } {
  const view = new SessionView(session.folder, session.state, session.clock.now());
  const running = view.liveOwners().some((owner) => owner !== session.ownerId);
  return { ...sessionStatus(view, taskIds), running, exitCode };
}

function describeFailure({ error, stop, exitCode }: StepResult, log: string, isOverdue: boolean): string | undefined {
  if (error) return error;
  if (stop) return `${(isOverdue ? OUT_OF_TIME : stop).detail}; see ${log}`;
  const said = lastLine(readTail(log, TAIL_BYTES));
  return exitCode === 0 ? undefined : `exit ${exitCode}${said && `: ${said}`}; see ${log}`;
}
