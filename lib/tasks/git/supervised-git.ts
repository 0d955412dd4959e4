import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../../journal/names";
import { LOGS } from "../../journal/store/locations";
import { createLogFile, NULL_DEVICE, readTail, sizeOf } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { runStep } from "../../session/step";
import { failedBy, type Setback, stopped } from "../run/verdict";
import { Git, type GitCall, type GitExit, GitFailure } from "./git";
import { GIT_GRACE_MS } from "./plain-git";

const MAX_STDERR_BYTES = 16 * 1024;

export interface GitSupervision {
  session: Session;
  scope: Scope;
  /** The task among whose steps the commands are shown. */
  task?: string;
}

/** git as a step of the session: admitted, contained and under the deadline, with every filter that it starts. */
export function supervisedGit(supervision: GitSupervision, cwd: string): Git {
  return new Git((call) => startStep(supervision, call), cwd);
}

/** What an error that was thrown around git means for a task. */
export function judgeGitFailure(error: unknown): Setback {
  const stop = error instanceof GitFailure ? error.stop : undefined;
  return stop ? { ...stopped(stop, "(during git)"), cause: "cut-short" } : failedBy(error);
}

async function startStep({ session, scope, task }: GitSupervision, call: GitCall): Promise<GitExit> {
  const { words, cwd, variables: env, input } = call;
  const logs = join(session.folder, LOGS);
  const scratch = join(logs, `git-${randomId()}`);
  const stdio = {
    stdin: input === undefined ? NULL_DEVICE : `${scratch}.in`,
    stdout: `${scratch}.out`,
    stderr: join(logs, task === undefined ? "git.log" : `${task}.git.log`),
  };
  const logStart = sizeOf(stdio.stderr);
  try {
    createLogFile(stdio.stdout);
    if (input !== undefined) writeFileSync(stdio.stdin, input);
    const command = ["git", ...words];
    const request = { kind: "git", task, command, cwd, env, stdio, scope, maxGraceMs: GIT_GRACE_MS } as const;
    const { exitCode, stop, error } = await runStep(session, request);
    if (stop || error) throw new GitFailure(stop?.detail ?? `git: ${error}`, stop);
    const stderr = readTail(stdio.stderr, Math.min(sizeOf(stdio.stderr) - logStart, MAX_STDERR_BYTES));
    return { exitCode, stdout: readFileSync(stdio.stdout), stderr: stderr.replace(/^…/, "") };
  } finally {
    for (const path of [`${scratch}.in`, stdio.stdout]) rmSync(path, { force: true });
  }
}
