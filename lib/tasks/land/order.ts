import type { Landing } from "../../journal/landing";
import type { SessionState, TaskRecord } from "../../journal/state";
import type { Check } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import type { Command } from "../../process/command";
import type { Attempt } from "../run/attempt";
import type { Verdict } from "../run/verdict";

/** What a caller may choose. Each choice wins over what the task or its job says. */
export interface LandOptions {
  /** The target branch. */
  into?: string;
  /** In place of the tasks' own checks. */
  verify?: Command;
  onConflict?: "block" | "agent";
  squash?: boolean;
  /** Merges only: no check or agent runs, and no branch moves. */
  dryRun?: boolean;
}

/** One request to land. */
export interface LandOrder extends LandOptions {
  /** The session that holds the tasks, which need not be the one under whose budget they land. */
  source: SessionState;
  /** Each after those that it needs. */
  tasks: TaskRecord[];
  /**
   * `job`: the user may have switched branches since the job began, so the default target is the branch from which a
   * task started. `command`: it is the branch that is checked out now, as for `git merge`.
   */
  askedBy: "job" | "command";
  /** Projects' setups that this command has run already. */
  finishedSetups?: Command[];
  /** Where `verify` runs, as a folder of the user's checkout. */
  verifyFolder: string;
  /** Runners lie above landing, so the operation hands this in. `attempt.cwd` is the task's workspace in `trial`. */
  checkOnRunner(attempt: Attempt, check: Check, trial: Worktree): Promise<Verdict>;
  notice(message: string): void;
  /** Called once for each task, as soon as its result is final. */
  record(landing: Landing): void;
}

/** Nothing stands for the branch that is checked out. */
export function targetNameOf({ into, askedBy }: LandOrder, { settings, worktree }: TaskRecord): string | undefined {
  return into ?? settings.land?.into ?? (askedBy === "job" ? worktree?.from : undefined);
}

/** The one check that stands in for a task's own. */
export function verifyOf({ verify }: LandOptions, { settings }: Pick<TaskRecord, "settings">): Command | undefined {
  return verify ?? settings.land?.verify;
}

/** The agent would run on this machine, so a task that was sent elsewhere gets none. */
export function wantsAgentOnConflict({ onConflict, dryRun }: LandOptions, { spec }: TaskRecord): boolean {
  return (onConflict ?? spec.onConflict) === "agent" && !dryRun && spec.runner === undefined;
}
