import { execFile } from "node:child_process";
import { errorMessage } from "../../errors";
import type { Variables } from "../../process/environment";
import { ownChildren } from "../../process/own-children";
import { findProgram } from "../../process/program";
import type { Scope } from "../../session/scope";
import { Git, type GitCall, type GitExit, GitFailure } from "./git";

const DEFAULT_PATIENCE_MS = 60_000;
/** git needs only a moment to remove its locks, and a filter has nothing to save. */
export const GIT_GRACE_MS = 500;
const MAX_OUTPUT_BYTES = 2 ** 28;

/** A partial clone would otherwise start a fetch for an object that it lacks. No protocol has the name "none". */
const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

export interface GitBounds {
  scope?: Scope;
  /** For each command. */
  patienceMs?: number;
}

/**
 * git as a child of this process, which is the cheapest. Only for commands that start no other program: those on refs,
 * objects and lists of names. Whatever reads or writes the contents of a checkout's files can run a user's filter.
 */
export function plainGit(variables: Variables, cwd: string, bounds: GitBounds = {}): Git {
  // Copied once, because reading `process.env` is slow.
  const inherited = { ...variables, ...OFFLINE };
  return new Git((call) => startChild({ ...call, variables: { ...inherited, ...call.variables } }, bounds), cwd);
}

function startChild({ words, cwd, variables: env, input }: GitCall, bounds: GitBounds): Promise<GitExit> {
  const { scope, patienceMs = DEFAULT_PATIENCE_MS } = bounds;
  const options = { cwd, env, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true };
  return new Promise<GitExit>((resolve, reject) => {
    if (scope?.check()) throw new GitFailure("git was not started", scope.stop);
    // On Windows, Node would prefer a git.exe in `cwd`, where an agent writes.
    const program = findProgram("git", cwd, env);
    const child = execFile(program, words, { ...options, encoding: "buffer" }, (error, stdout, stderr) => {
      ownChildren.delete(child.pid ?? 0);
      stopListening?.();
      clearTimeout(timer);
      const exitCode = error ? error.code : 0;
      if (typeof exitCode === "number" && !child.killed) return resolve({ exitCode, stdout, stderr: String(stderr) });
      const cause = error?.killed ? `no answer in ${patienceMs / 1000} s` : (error?.signal ?? error?.code);
      reject(new GitFailure(`git could not be run in ${cwd}: ${cause}`, scope?.stop));
    });
    ownChildren.add(child.pid ?? 0);
    // git removes its locks on SIGTERM. The pipes are closed, so that nothing that holds them is waited for.
    const stop = (): void => {
      child.kill();
      for (const pipe of child.stdio) pipe?.destroy();
      clearTimeout(timer);
      timer = setTimeout(() => child.kill("SIGKILL"), GIT_GRACE_MS);
    };
    let timer = setTimeout(stop, patienceMs);
    const stopListening = scope?.onStop(stop);
    // A git that exits without reading its input says why in its exit code.
    child.stdin?.on("error", () => {}).end(input);
  }).catch((error: unknown) => {
    throw error instanceof GitFailure ? error : new GitFailure(errorMessage(error));
  });
}
