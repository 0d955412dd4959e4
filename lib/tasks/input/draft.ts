import type { Permissions } from "../../config/permissions";
import { OmaError } from "../../errors";
import type { JobSettings } from "../../journal/task-spec";
import type { Command } from "../../process/command";

/** What a task file's `defaults`, a command's flags and a task itself can all set. Named as in the file. */
export interface TaskOptions {
  workspace?: string;
  vendor?: string;
  fallback_vendors?: string[];
  model?: string;
  permissions?: Permissions;
  isolation?: "none" | "worktree";
  args?: string[];
  allow?: string[] | string;
  network?: boolean;
  copy?: string[];
  on_conflict?: "block" | "agent";
  candidates?: number | { vendor?: string; model?: string }[];
  runner?: string;
  setup?: Command;
  verify?: Command;
  env?: Record<string, string>;
  retries?: number;
  until_pass?: boolean;
  backoff_seconds?: number;
  timeout_seconds?: number;
  attempt_timeout_seconds?: number;
  verify_timeout_seconds?: number;
  idle_timeout_seconds?: number;
  reserve_seconds?: number;
  warn_seconds?: number;
  max_memory_mb?: number;
  max_log_mb?: number;
}

/** A task as the user gave it. */
export interface Draft extends TaskOptions {
  id?: string;
  agent?: string;
  /** Text, or the path of a file. */
  task?: string;
  /** Text that is never taken for a path. */
  prompt?: string;
  run?: Command;
  needs?: string[];
}

export interface DraftJob {
  drafts: Draft[];
  defaults?: TaskOptions;
  settings: JobSettings;
  /** A second place to look for prompt files. */
  folder?: string;
  /** Whether the session already has a task of this id, which `needs` may then name. */
  isInSession?(id: string): boolean;
  /** Says where a task's key was written, for an error. */
  placeOf?(index: number, key: string): string;
}

export function failAt(job: DraftJob, index: number, key: string, cause: string, exitCode?: number): never {
  const place = job.placeOf?.(index, key);
  throw new OmaError(place ? `${place}: ${cause}` : cause, exitCode);
}

/** Runs a check of one task, and gives its error a place. */
export function checkAt<Result>(job: DraftJob, index: number, key: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof OmaError)) throw error;
    return failAt(job, index, key, error.message, error.exitCode);
  }
}

/** Earlier layers win. `env` is merged by name. */
export function layer<Options extends TaskOptions>(first: Options, ...rest: (TaskOptions | undefined)[]): Options {
  const merged: Record<string, unknown> = { ...(first as TaskOptions) };
  for (const options of rest) for (const [key, value] of Object.entries(options ?? {})) merged[key] ??= value;
  const envs = [first, ...rest].flatMap((options) => (options?.env ? [options.env] : [])).reverse();
  return { ...merged, env: envs.length > 1 ? Object.assign({}, ...envs) : envs[0] } as Options;
}
