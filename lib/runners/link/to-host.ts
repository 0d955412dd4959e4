// What the oma at home tells the oma in a job. Both are of one version, and home is trusted.
import type { Config } from "../../config/config";
import type { Fact } from "../../journal/events";
import type { Stop } from "../../journal/stops";
import type { TaskSpec } from "../../journal/task-spec";
import type { Work } from "../packs";

/** After the grace, a stopped job has this long to send its last checkpoint and logs. */
export const HANDOVER_MS = 10_000;

/** The part of the config that the host needs. */
export type HostConfig = Pick<Config, "spare" | "vendorCommands" | "prices">;

export interface Assignment {
  sessionId: string;
  spec: TaskSpec;
  config: HostConfig;
  graceMs: number;
  /** The values of `pass_env`. */
  variables: Record<string, string>;
  checkout: CheckoutDescription;
  /** Records that the job's own journal starts with. */
  records: Fact[];
}

export interface CheckoutDescription extends Work {
  /** Set if the worktree has files from `copy`. */
  treeWithCopies?: string;
  /** Names the repository in the host's cache. */
  key: string;
  branch: string;
  /** The task's workspace, within the repository. */
  prefix: string;
  /** The commits at which a shallow clone's history ends. */
  shallow: string[];
  author: { name: string; email: string };
}

/** What the session allows now. */
export interface Standing {
  /** A span and not a time, so that the host's clock does not matter. Absent without a deadline. */
  leftMs?: number;
  vendors: { vendor: string; refusal?: Stop; interruption?: Stop }[];
  /** The session's lowest, by which a job knows to refuse a model without a price, or to leave part of a window. */
  cap: { costUsd?: number; tokens?: number; usagePercent?: number };
  skipsGrace: boolean;
}

export type ToHost =
  /** For the loader: its own source, and then the oma that it is to start. */
  | { type: "loader"; source: string }
  | { type: "copy"; digest: string; files?: Record<string, string> }
  | { type: "installed"; version: string }
  /** A job is for one of these three. */
  | { type: "assign"; assignment: Assignment }
  | { type: "examine"; config: HostConfig }
  | { type: "end" }
  | { type: "pack"; data: string }
  /** Closes a pack. */
  | { type: "packed"; content: "history" | "files" }
  | { type: "standing"; standing: Standing }
  | { type: "perform"; number: number; lastFailure?: { reason?: string; output?: string } }
  | { type: "admission"; tree: string; refusal?: Stop }
  | { type: "record"; record: Fact }
  /** Answers a checkpoint. */
  | { type: "saved"; failure?: string }
  | { type: "stop"; stop: Stop }
  | { type: "finish" };
