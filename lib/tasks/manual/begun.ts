// Work that the caller runs itself: `begin` admits it, `verify` checks it, and `finish` judges its claim.

import { OmaError } from "../../errors";
import type { CheckResult, Fact } from "../../journal/events";
import { randomId } from "../../journal/names";
import type { TaskRecord } from "../../journal/state";
import { TIMEOUT } from "../../journal/stops";
import type { Check, TaskSpec } from "../../journal/task-spec";
import type { Session } from "../../session/session";
import { SessionView } from "../../session/view";
import { fingerprintOf } from "../git/fingerprint";
import { plainGit } from "../git/plain-git";
import { admitOrRefuse, Refusal, refuseOtherSpelling, whyBusy } from "../run/assignment";
import { type CheckExecution, runCheck } from "../run/checks";
import type { Verdict } from "../run/verdict";
import { type Claim, judgeClaim } from "./claim";
import { keepClaim } from "./claim-file";

/** A run's id holds its session's, so that it is all that later commands need. */
export function sessionOfRun(runId: string): string {
  const [, session] = /^(.+)\.[0-9a-f]{12}$/.exec(runId) ?? [];
  if (session === undefined) throw new OmaError(`${JSON.stringify(runId)} is not a run id from "oma agent begin"`);
  return session;
}

/** Returns the run's id. It counts as a spawn. */
export async function beginRun(session: Session, spec: TaskSpec): Promise<string> {
  const run = `${session.id}.${randomId(12)}`;
  const { deadline } = session.scope;
  const facts = (): Fact[] => {
    refuseOtherSpelling(session.state, spec.id);
    const earlier = session.state.tasks.get(spec.id);
    const busy = earlier && whyBusy(new SessionView(session.folder, session.state), earlier);
    if (busy) throw new OmaError(`cannot begin task ${spec.id}: ${busy}`);
    return [
      { type: "tasks", settings: {}, specs: [spec] },
      { type: "begin", task: spec.id, run, expiresAt: Number.isFinite(deadline) ? deadline : undefined },
    ];
  };
  await admitOrRefuse(session, facts, { vendor: spec.vendors?.[0] });
  return run;
}

/** Throws unless the run is still open. */
export function findRun(session: Session, runId: string): TaskRecord {
  const task = [...session.state.tasks.values()].find(({ begun }) => begun?.run === runId);
  if (!task) throw new OmaError(`session ${session.id} has no run ${runId}, or its task has been started again`);
  if (task.finish) throw new OmaError(`run ${runId} has already finished as ${task.finish.outcome}`);
  const stop = session.poll() ?? new SessionView(session.folder, session.state, session.clock.now()).stopOf(task);
  if (stop) throw new Refusal(session.id, stop);
  return task;
}

export interface RecordedCheck extends CheckExecution {
  record: CheckResult;
}

/** Runs them all, in order, unless the session stops. */
export async function verifyRun(session: Session, task: TaskRecord, checks: Check[]): Promise<RecordedCheck[]> {
  const { spec } = task;
  const scope = session.scope.child({ time: () => task.begun?.expiresAt ?? Infinity, stop: TIMEOUT });
  const unbind = session.taskCancels.bind(spec.id, scope);
  const attempt = { session, spec, scope, number: task.attempts, cwd: spec.workspace };
  const runs: RecordedCheck[] = [];
  for (const check of checks) {
    const opening = { checkId: check.id ?? null, command: [check.command].flat(), startedAt: session.clock.now() };
    const logName = `verify-${randomId(6)}.log`;
    const run = await runCheck(attempt, check, logName);
    const record = { ...opening, finishedAt: session.clock.now(), cwd: run.cwd, exitCode: run.result.exitCode };
    runs.push({ ...run, record });
    if (run.result.stop) break;
  }
  unbind();
  scope.dispose();
  // Afterwards, because checks write files too.
  const results = runs.map(({ record }) => record);
  const current = scope.stop ? "" : await fingerprintOf(plainGit(session.site.variables, spec.workspace));
  session.ledger.record({ type: "checked", task: spec.id, results, fingerprint: current });
  return runs;
}

export async function finishRun(session: Session, runId: string, claim: Claim): Promise<Verdict> {
  const { workspace } = findRun(session, runId).spec;
  // A claim in the workspace may have been written before the checks, or after them.
  const git = plainGit(session.site.variables, workspace);
  const now = await Promise.all([fingerprintOf(git), fingerprintOf(git, { except: claim.path })]);
  let verdict!: Verdict;
  await admitOrRefuse(session, () => {
    const task = findRun(session, runId);
    verdict = judgeClaim(claim, task, now);
    const { outcome, reason, exitCode } = verdict;
    return [
      { type: "finish", task: task.spec.id, outcome, reason, exitCode, answer: keepClaim(session, runId, claim) },
    ];
  });
  return verdict;
}
