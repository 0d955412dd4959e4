import { existsSync, fstatSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { formatDuration } from "../../config/time";
import type { StepKind, TaskSpec } from "../../journal/records";
import type { Variables } from "../../process/environment";
import type { Sharing } from "../../process/keeper";
import type { Command } from "../../process/program";
import type { Stdio } from "../../process/protocol";
import { onHeartbeat } from "../../session/heartbeat";
import { attemptFile, NULL_DEVICE } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import type { StepRequest, StepResult } from "../../session/step";
import type { HeldFile, HeldFiles } from "../held-files";
import { runLoggedStep } from "../logged-step";

/** One try at a task: what its steps have in common. */
export interface Attempt {
  session: Session;
  spec: TaskSpec;
  number: number;
  /** The task's. */
  scope: Scope;
  /** The workspace, or its counterpart in the task's worktree. */
  cwd: string;
  files: HeldFiles;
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

/** The scope of the agent or command itself, which ends early if time is reserved for the checks. */
export function workScope({ scope, spec: { reserveMs } }: Attempt): Scope {
  if (!reserveMs) return scope.child();
  const stop = {
    reason: "reserve",
    detail: `only the ${formatDuration(reserveMs)} reserved for checks were left`,
  } as const;
  return scope.child({ time: () => scope.deadline - reserveMs, stop });
}

/** Runs a step under the task's caps. It disposes of `scope`. */
export async function runAttemptStep(
  attempt: Attempt,
  step: AttemptStep,
  scope = attempt.scope.child(),
): Promise<StepResult> {
  const { session, spec, files } = attempt;
  const isWork = step.kind === "agent" || step.kind === "command";
  const cwd = step.cwd ?? attempt.cwd;
  const request: StepRequest = {
    ...step,
    task: spec.id,
    attempt: attempt.number,
    cwd,
    env: { PWD: nameOfFolder(cwd, session.parts.environment.variables.PWD), ...spec.env, ...step.env },
    scope,
    maxMemoryMb: spec.maxMemoryMb,
    // An agent that ignores TERM must not use up the reserve.
    maxGraceMs: isWork && spec.reserveMs ? spec.reserveMs / 2 : undefined,
  };
  let stopWatching: (() => void) | undefined;
  try {
    if (isWork && spec.idleMs) stopWatching = stopWhenIdle(session, scope, files.holdLogs(step.stdio), spec.idleMs);
    return await runLoggedStep(files, request);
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

function stopWhenIdle(session: Session, scope: Scope, logs: HeldFile[], idleMs: number): () => void {
  let latest = { bytes: 0, at: session.now() };
  return onHeartbeat(() => {
    const current = { bytes: logs.reduce((sum, { fd }) => sum + fstatSync(fd).size, 0), at: session.now() };
    if (current.bytes !== latest.bytes) latest = current;
    if (current.at - latest.at < idleMs) return;
    scope.end({ reason: "idle", detail: `no output for ${formatDuration(idleMs)}` });
  });
}
