import type { Stop } from "../journal/stops";
import type { StepKind } from "../journal/trees";
import type { Command } from "../process/command";
import type { Variables } from "../process/environment";
import type { NamedProcess } from "../process/identity";
import type { Sharing } from "../process/keeper";
import type { Stdio } from "../process/protocol";
import type { Tree } from "../process/tree";
import type { Scope } from "./scope";

export interface StepRequest extends StepHooks {
  kind: StepKind;
  task?: string;
  attempt?: number;
  /** Set for an agent. */
  vendor?: string;
  command: Command;
  cwd: string;
  env?: Variables;
  /** A file of the session that ends in `.log` is bounded by the task's `max_log_mb`. Any other is written whole. */
  stdio: Stdio;
  sharing?: Sharing;
  /** The step's own: the memory cap ends it. */
  scope: Scope;
  maxGraceMs?: number;
  maxMemoryMb?: number;
  /** Resolves when the work is done, even if the command does not exit. */
  done?: Promise<void>;
}

/** How a caller stays in touch with a step while it runs. */
export interface StepHooks {
  /** Called once the step is admitted. */
  onLaunch?(tree: RunningTree): void;
  /**
   * For a caller that must see every byte of the logs. A log that reaches its bound holds the command up until this has
   * resolved, so it must read to the end of each log, in a pass that begins after the call.
   */
  catchUp?(): Promise<void>;
  /** Asked during the grace period, which ends at once if it says so. */
  forfeitsGrace?(): boolean;
  /** Called if a `setup` leaves processes running. `stop` ends them before the command does, and waits for that. */
  onLinger?(stop: () => Promise<void>): void;
}

export type RunningTree = Pick<Tree, "load" | "signal" | "stopWith" | "stopping" | "ending">;

export interface StepResult {
  /** False if it was refused, or could not be run. */
  started: boolean;
  exitCode: number;
  /** Why it was refused or cut short. */
  stop?: Stop;
  /** Why it could not be run, or its exit code is unknown. */
  error?: string;
  /** It was still running when `done` resolved. */
  overstayed?: boolean;
  survivors: NamedProcess[];
}
