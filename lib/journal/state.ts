import type { CheckResult, Deadline, EventOf } from "./events";
import type { TaskLandings } from "./landing";
import type { TaskMessages } from "./messages";
import type { SessionChildren } from "./nesting";
import type { TaskRace } from "./races";
import type { SessionRemoteJobs, TaskRemoteJob } from "./remote";
import { nothingSpent, type SessionSpend, type TaskSpend } from "./spend";
import type { JobSettings, TaskSpec } from "./task-spec";
import type { SessionTrees } from "./trees";
import type { TaskCheckout } from "./worktrees";

/** What a journal says. */
export interface SessionState extends SessionChildren, SessionTrees, SessionSpend, SessionRemoteJobs {
  header?: EventOf<"session">;
  lastEventAt: number;
  deadline?: Deadline;
  stop?: EventOf<"stop">;
  movedTo?: string;
  /** Set in a copy of a project, to the original's store. The session is then history: it can only be read. */
  copiedFrom?: string;
  hasTaskCancels?: boolean;
  /** Set if a later release wrote a record that may not be skipped. Work can then be stopped, but none started. */
  needsUpgrade?: string;
  owners: Map<string, OwnerRecord>;
  tasks: Map<string, TaskRecord>;
  /** Task ids by their lower case. They name files and branches, and some file systems ignore case. */
  spellings: Map<string, string>;
}

/** One oma command, or one user of the library. */
export interface OwnerRecord {
  join: EventOf<"join">;
  leave?: EventOf<"leave">;
}

export interface TaskRecord extends TaskSpend, TaskMessages, TaskCheckout, TaskLandings, TaskRace, TaskRemoteJob {
  spec: TaskSpec;
  settings: JobSettings;
  /** Who is to run the task. Nobody, for a begun run. */
  owner?: string;
  begun?: EventOf<"begin">;
  cancelRequested: boolean;
  startedAt?: number;
  attempts: number;
  /** Set while the agent or command has succeeded and no check has failed since. Only checks and the commit are left. */
  worked?: { answer?: string };
  backoffs: EventOf<"backoff">[];
  checks: (CheckResult & { fingerprint: string })[];
  finish?: EventOf<"finish">;
}

export function emptyState(): SessionState {
  return {
    lastEventAt: 0,
    owners: new Map(),
    tasks: new Map(),
    spellings: new Map(),
    trees: new Map(),
    openTrees: new Set(),
    remoteJobs: new Map(),
    ...nothingSpent(),
  };
}
