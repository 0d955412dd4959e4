import { formatDuration } from "../../config/time";
import type { TaskSpec } from "../../journal/records";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { TaskWorktree } from "../git/worktree";
import { withHeldFiles } from "../held-files";
import type { Attempt } from "./attempt";
import { runChecks } from "./checks";
import type { WorkspaceSetups } from "./setup";
import { COMPLETED, type Failure, failedBy, stopped, type Verdict } from "./verdict";
import type { Work, Worker } from "./worker";

const DEFAULT_BACKOFF_MS = 500;
const LONGEST_DOUBLED_BACKOFF_MS = 30_000;

export interface TaskContext {
  session: Session;
  /** The job's. */
  scope: Scope;
  setups: WorkspaceSetups;
  createWorker(spec: TaskSpec): Worker;
  createWorktree?: (spec: TaskSpec, scope: Scope) => TaskWorktree;
  historyOf?: (spec: TaskSpec) => History;
}

/** What earlier commands mean for a task that is resumed. */
export interface History {
  /** In all, theirs included. */
  maxAttempts?: number;
  lastFailure?: Failure;
}

/** Worktree > (setup > agent or command > checks > back-off)* > commit. Records how it ended, and never throws. */
export async function runTask(context: TaskContext, spec: TaskSpec): Promise<Verdict> {
  const { session } = context;
  const scope = taskScope(context, spec);
  const unbind = session.bindTask(spec.id, scope);
  const worktree = spec.isolated ? context.createWorktree?.(spec, scope) : undefined;
  let worker: Worker | undefined;
  let verdict: Verdict;
  try {
    worker = context.createWorker(spec);
    const early = scope.check() ?? worker.foreseeRefusal?.(session);
    verdict = early ? stopped(early, "(before it started)") : ((await worktree?.prepare()) ?? COMPLETED);
    if (verdict.outcome === "completed") {
      verdict = await runAttempts(context, worker, { session, spec, scope, cwd: worktree?.cwd ?? spec.workspace });
    }
    if (verdict.outcome === "completed" && worktree) verdict = await worktree.commit(verdict);
  } catch (error) {
    verdict = failedBy(error);
  }
  unbind();
  scope.dispose();
  const answer = session.nameOfFile(worker?.answer);
  recordFinish(session, spec.id, verdict, { answer, diffstat: await worktree?.diffstat() });
  return verdict;
}

export function recordFinish(
  session: Session,
  task: string,
  { outcome, reason, stop, exitCode }: Verdict,
  results: { answer?: string; diffstat?: string } = {},
): void {
  const owner = session.ownerId;
  session.record({ type: "finish", task, owner, outcome, reason, stop: stop?.reason, exitCode, ...results });
}

/** The task's own clock runs from its first start, so that a resume does not reset it. */
function taskScope({ session, scope }: TaskContext, { id, timeoutMs }: TaskSpec): Scope {
  if (timeoutMs === undefined) return scope.child();
  const time = (session.state.tasks.get(id)?.startedAt ?? session.now()) + timeoutMs;
  const stop = { reason: "task-timeout", detail: `the task's own ${formatDuration(timeoutMs)} ran out` } as const;
  return scope.child({ time: () => time, stop });
}

type Task = Omit<Attempt, "number" | "files">;

async function runAttempts(context: TaskContext, worker: Worker, task: Task): Promise<Verdict> {
  const { session, spec, scope } = task;
  let { maxAttempts = Infinity, lastFailure } = context.historyOf?.(spec) ?? {};
  let retries = 0;
  for (let number = (session.state.tasks.get(spec.id)?.attempts ?? 0) + 1; ; number++) {
    const { verdict, isSetUp } = await withHeldFiles(session, async (files) => {
      const attempt = { ...task, number, files };
      const setup: Work = await context.setups.ensure(attempt);
      const isSetUp = setup.outcome === "completed";
      return { verdict: isSetUp ? await workAndCheck(worker, attempt, lastFailure) : setup, isSetUp };
    });
    const { reason = "", log, isFromCheck } = verdict;
    if (verdict.startsOver) {
      session.record({ type: "backoff", task: spec.id, ms: 0, reason });
      continue;
    }
    if (!verdict.retriable || retries >= (spec.retries ?? 0) || number >= maxAttempts) return verdict;

    if (isSetUp) lastFailure = verdict;
    const refusal = worker.foreseeRefusal?.(session);
    if (!refusal) await backOff(task, retries++, reason);
    const stop = scope.check() ?? refusal;
    if (stop) return { ...stopped(stop, `(before a retry; ${reason})`), log, isFromCheck };
  }
}

function backOff({ session, spec, scope }: Task, earlierRetries: number, reason: string): Promise<void> {
  const ms = backoffMs(spec.backoffMs ?? DEFAULT_BACKOFF_MS, earlierRetries);
  session.record({ type: "backoff", task: spec.id, ms, reason });
  return scope.sleep(ms);
}

export function backoffMs(firstMs: number, earlierRetries: number): number {
  return Math.max(firstMs, Math.min(firstMs * 2 ** earlierRetries, LONGEST_DOUBLED_BACKOFF_MS));
}

/** The checks also have the last word on work that was partial, or that the reserve cut short. */
async function workAndCheck(worker: Worker, attempt: Attempt, lastFailure?: Failure): Promise<Work> {
  const work = await worker.work(attempt, lastFailure);
  const ranOutOfTime = work.stop?.reason === "reserve" && work.wasUnderWay;
  const isCheckable = work.outcome === "completed" || work.outcome === "partial" || ranOutOfTime;
  if (!isCheckable || !attempt.spec.checks?.length) return work;

  const checked = await runChecks(attempt);
  if (checked.outcome === "completed") {
    return ranOutOfTime ? { ...checked, reason: `${work.reason}; they passed` } : checked;
  }
  if (work.outcome === "completed" || checked.stop) return checked;
  const reason = `${checked.reason}; ${work.reason}`;
  return { ...work, reason, log: checked.log, isFromCheck: true, retriable: !ranOutOfTime };
}
