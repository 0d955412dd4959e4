import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { formatDuration } from "../../config/time";
import type { TaskSpec } from "../../journal/task-spec";
import type { StepKind } from "../../journal/trees";
import type { Command } from "../../process/command";
import type { Variables } from "../../process/environment";
import type { Sharing } from "../../process/keeper";
import type { Stdio } from "../../process/protocol";
import { attemptFile, NULL_DEVICE } from "../../session/logs";
import type { Limit, Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { runStep, type StepRequest, type StepResult } from "../../session/step";
import type { StepHooks } from "../../session/step-request";
import { stopWhenIdle, type Watched } from "./idle";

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

export interface AttemptStep extends Watched, StepHooks {
  kind: StepKind;
  command: Command;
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

/** The scope of the agent or command itself, which the reserve for checks or the attempt's own limit can end early. */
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
    if (isWork && spec.idleMs) stopWatching = stopWhenIdle(scope, step, spec.idleMs);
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
