import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { formatDuration } from "../../config/time";
import type { TaskSpec } from "../../journal/task-spec";
import type { StepKind } from "../../journal/trees";
import { AwakeClock } from "../../process/awake-clock";
import type { Command } from "../../process/command";
import type { Variables } from "../../process/environment";
import type { Sharing } from "../../process/keeper";
import type { Stdio } from "../../process/protocol";
import { onHeartbeat } from "../../session/heartbeat";
import { attemptFile, NULL_DEVICE, sizeOf } from "../../session/logs";
import type { Limit, Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { runStep, type StepRequest, type StepResult } from "../../session/step";

/** One try at a task: what its steps have in common. */
export interface Attempt {
  session: Session;
  spec: TaskSpec;
  number: number;
  /** The task's. */
  scope: Scope;
  /** The workspace, or its counterpart in the task's worktree. */
  cwd: string;
  /** Given to every step. */
  variables?: Variables;
}

export interface AttemptStep {
  kind: StepKind;
  command: Command;
  stdio: Stdio;
  cwd?: string;
  env?: Variables;
  vendor?: string;
  sharing?: Sharing;
  done?: Promise<void>;
}

export function fileOf({ session, spec, number }: Attempt, name: string): string {
  return attemptFile(session.folder, spec.id, number, name);
}

/** No input, and both outputs to one log. */
export function unattended(log: string): Stdio {
  return { stdin: NULL_DEVICE, stdout: log, stderr: log };
}

/** The scope of the agent or command itself. It ends early if time is reserved for the checks, or the attempt has a limit. */
export function workScope({ session, scope, spec: { reserveMs, attemptTimeoutMs } }: Attempt): Scope {
  const limits: Limit[] = [];
  if (reserveMs) {
    const detail = `only the ${formatDuration(reserveMs)} reserved for checks were left`;
    limits.push({ time: () => scope.deadline - reserveMs, stop: { reason: "reserve", detail } });
  }
  if (attemptTimeoutMs) {
    const [time, detail] = [
      session.clock.now() + attemptTimeoutMs,
      `the attempt's ${formatDuration(attemptTimeoutMs)} ran out`,
    ];
    limits.push({ time: () => time, stop: { reason: "attempt-timeout", detail } });
  }
  return scope.child(...limits);
}

/** Runs a step under the task's caps. It disposes of `scope`. */
export async function runAttemptStep(
  attempt: Attempt,
  step: AttemptStep,
  scope = attempt.scope.child(),
): Promise<StepResult> {
  const { session, spec } = attempt;
  const isWork = step.kind === "agent" || step.kind === "command";
  const cwd = step.cwd ?? attempt.cwd;
  const request: StepRequest = {
    ...step,
    task: spec.id,
    attempt: attempt.number,
    cwd,
    env: {
      PWD: nameOfFolder(cwd, session.trees.environment.variables.PWD),
      ...attempt.variables,
      ...spec.env,
      ...step.env,
    },
    scope,
    maxMemoryMb: spec.maxMemoryMb,
    // An agent that ignores TERM must not use up the reserve.
    maxGraceMs: isWork && spec.reserveMs ? spec.reserveMs / 2 : undefined,
  };
  let stopWatching: (() => void) | undefined;
  try {
    if (isWork && spec.idleMs) stopWatching = stopWhenIdle(scope, step.stdio, spec.idleMs);
    return await runStep(session, request);
  } finally {
    stopWatching?.();
    scope.dispose();
  }
}

/** The shell's name for it, which may be by way of a symbolic link, if that is the same folder. */
function nameOfFolder(folder: string, inherited = ""): string {
  const mayBeLink = inherited !== folder && isAbsolute(inherited) && existsSync(inherited);
  return mayBeLink && realpathSync(inherited) === folder ? inherited : folder;
}

function stopWhenIdle(scope: Scope, { stdout = "", stderr = "" }: Stdio, idleMs: number): () => void {
  const clock = new AwakeClock();
  let latest = { bytes: 0, at: 0 };
  return onHeartbeat(() => {
    const current = { bytes: sizeOf(stdout) + sizeOf(stderr), at: clock.now() };
    if (current.bytes !== latest.bytes) latest = current;
    if (current.at - latest.at < idleMs) return;
    scope.end({ reason: "idle", detail: `no output for ${formatDuration(idleMs)}` });
  });
}
