import type { Variables } from "../../process/environment";
import { COMPLETED, type Verdict } from "./verdict";

/** Where a task's files are: its workspace itself, or a worktree. */
export interface Workplace {
  /** The folder in which the task's steps run, once `prepare` has completed. */
  readonly cwd: string;
  /** For every step of the task, once `prepare` has completed. An undefined value removes its variable. */
  readonly variables?: Variables;
  prepare(): Promise<Verdict>;
  /** Clears what a killed attempt may have left in the way. */
  beforeAttempt?(): Promise<void>;
  /** Runs setup or checks. The untracked files that they make are no part of the work. */
  besideWork(run: () => Promise<Verdict>): Promise<Verdict>;
  /** Keeps the work, finished or not, and gives the task's last verdict. Also called if `prepare` failed. */
  conclude(verdict: Verdict): Promise<Verdict>;
  diffstat(): Promise<string | undefined>;
}

/** For a task without isolation, whose work stays where it was done. */
export function inPlace(workspace: string): Workplace {
  return {
    cwd: workspace,
    prepare: async () => COMPLETED,
    besideWork: (run) => run(),
    conclude: async (verdict) => verdict,
    diffstat: async () => undefined,
  };
}
