import type { QuotaCap } from "../config/config";
import type { Identity } from "../process/native";
import type { CheckResult, Deadline, JobSettings, RecordOf, TaskSpec, Worktree } from "./records";
import { NO_USAGE, type Usage } from "./usage";

/** What a journal says. */
export interface SessionState {
  header?: RecordOf<"session">;
  lastEventAt: number;
  deadline?: Deadline;
  stop?: RecordOf<"stop">;
  movedTo?: string;
  hasTaskCancels?: boolean;
  cap: QuotaCap;
  /** The cap that has refused or stopped an agent. */
  capped?: string;
  spawns: number;
  usage: Usage;
  tokensByVendor: Map<string, number>;
  owners: Map<string, OwnerRecord>;
  tasks: Map<string, TaskRecord>;
  trees: Map<string, TreeRecord>;
  /** Those that are not confirmed empty. */
  openTrees: Set<TreeRecord>;
}

/** One oma command, or one user of the library. */
export interface OwnerRecord {
  join: RecordOf<"join">;
  leave?: RecordOf<"leave">;
}

export interface TaskRecord {
  spec: TaskSpec;
  settings: JobSettings;
  /** Who is to run it. Nobody, for a begun run. */
  owner?: string;
  begun?: RecordOf<"begin">;
  cancelRequested: boolean;
  startedAt?: number;
  attempts: number;
  trees: TreeRecord[];
  backoffs: RecordOf<"backoff">[];
  checks: (CheckResult & { fingerprint: string })[];
  worktree?: Worktree;
  conversation?: Conversation;
  usage: Usage;
  finish?: RecordOf<"finish">;
}

export interface Conversation {
  vendor: string;
  id: string;
  charged: Usage;
}

export interface TreeRecord {
  start: RecordOf<"start">;
  leader?: Identity;
  usage?: Usage;
  /** When a setup command exited and left its servers running. */
  exitedAt?: number;
  end?: RecordOf<"end">;
}

export function emptyState(): SessionState {
  return {
    lastEventAt: 0,
    cap: {},
    spawns: 0,
    usage: NO_USAGE,
    tokensByVendor: new Map(),
    owners: new Map(),
    tasks: new Map(),
    trees: new Map(),
    openTrees: new Set(),
  };
}
