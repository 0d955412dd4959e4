import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { errorCode, errorMessage, OmaError } from "../../errors";
import { Journal, readSession } from "../../journal/journal";
import type { SessionState } from "../../journal/state";
import {
  allStores,
  findSessionFolder,
  holdsSession,
  JOURNAL,
  sessionFoldersIn,
  storeOf,
} from "../../journal/store/locations";
import type { Worktree } from "../../journal/worktrees";
import { SessionView, viewJournal, viewSession } from "../../session/view";
import { finishedTasks } from "./finished";
import { IN_USE, isBeingJoined, reasonToDistrust, reasonToKeep, reasonToLeaveAlone } from "./reasons";
import { belongsTo, isBehindLink } from "./stores";

export interface PruneRequest {
  /** Sessions with a later event stay. */
  before: number;
  /** Only this session. If it has to stay, those of its worktrees still go whose work has landed. */
  sessionId?: string;
  dryRun: boolean;
}

/** git lies above this layer, so an operation hands these in. */
export interface WorktreeDisposer {
  reasonToKeep(worktree: Worktree, state: SessionState): Promise<string | undefined>;
  delete(worktree: Worktree): Promise<void>;
}

export interface Disposal {
  sessionId: string;
  folder: string;
  /** `delete` in a dry run. */
  action: "delete" | "deleted" | "keep" | "failed";
  /** Why it stays. */
  reason: string | null;
  worktrees: string[];
  /** Those of `worktrees` that went, or would go, although the session stays. */
  cleared: string[];
}

interface Candidate {
  folder: string;
  startedAt: number;
  worktrees: string[];
  parent?: string;
  reason?: string;
  /** Its journal can be read, and is this project's own. */
  isSound: boolean;
}

/** Says what became of each of the project's sessions, oldest first. */
export async function pruneSessions(
  site: CallSite,
  request: PruneRequest,
  worktrees: WorktreeDisposer,
): Promise<Disposal[]> {
  const pruning = new Pruning(site, request, worktrees);
  const named = request.sessionId === undefined ? undefined : findSessionFolder(site, request.sessionId);
  const candidates = allStores(site)
    .flatMap(sessionFoldersIn)
    .flatMap((folder) => pruning.survey(folder, named === undefined || folder === named) ?? []);
  if (named !== undefined && candidates.length === 0)
    throw new OmaError(`session ${request.sessionId} is another project's`);
  const disposals: Disposal[] = [];
  // Newest first, because a session may have to stay for the sake of one that came from it.
  for (const candidate of candidates.sort((a, b) => b.startedAt - a.startedAt)) {
    disposals.push(await pruning.dispose(candidate));
  }
  return disposals.reverse();
}

class Pruning {
  /** Worktrees and parent sessions, by path, each with a session that stays and needs it. */
  readonly #neededBy = new Map<string, string>();
  readonly #deleted = new Set<string>();

  constructor(
    readonly site: CallSite,
    readonly request: PruneRequest,
    readonly worktrees: WorktreeDisposer,
  ) {}

  /** A first look, without the lock. Nothing for another project's session, or one that was not asked for. */
  survey(folder: string, isAskedFor: boolean): Candidate | undefined {
    let state: SessionState | undefined;
    let reason: string | undefined;
    let isSound = false;
    try {
      state = readSession(folder);
      if (!belongsTo(this.site, folder, state)) return undefined;
      const doubt = isBehindLink(this.site, folder)
        ? "it lies behind a symbolic link"
        : reasonToDistrust(folder, state);
      reason = doubt ?? reasonToKeep(new SessionView(folder, state), this.request.before);
      isSound = doubt === undefined;
    } catch (error) {
      if (errorCode(error) === "ENOENT" || !belongsTo(this.site, folder, undefined)) return undefined;
      reason = errorMessage(error);
    }
    const { at: startedAt = 0, parent } = state?.header ?? {};
    const candidate = {
      folder,
      startedAt,
      parent,
      reason,
      isSound,
      worktrees: worktreesOf(state).map(({ path }) => path),
    };
    // A session that was continued has handed its worktrees on.
    if (!isAskedFor) this.#keepWhatItNeeds(state?.movedTo === undefined ? candidate : { ...candidate, worktrees: [] });
    else if (reason && this.request.sessionId === undefined) this.#keepWhatItNeeds(candidate);
    return isAskedFor ? candidate : undefined;
  }

  async dispose(candidate: Candidate): Promise<Disposal> {
    const { folder, worktrees } = candidate;
    let action: Disposal["action"] = this.request.dryRun ? "delete" : "deleted";
    let reason: string | undefined;
    const cleared: string[] = [];
    try {
      reason = candidate.reason ?? (await this.#deleteUnlessNeeded(folder));
      if (reason) action = "keep";
      if (reason && this.request.sessionId !== undefined && candidate.isSound)
        await this.#clearFinished(folder, cleared);
    } catch (error) {
      // Another prune may have been quicker.
      if (holdsSession(folder)) [action, reason] = ["failed", errorMessage(error)];
    }
    if (reason) this.#keepWhatItNeeds(candidate);
    else this.#deleted.add(folder);
    return { sessionId: basename(folder), folder, action, reason: reason ?? null, worktrees, cleared };
  }

  /** Judges it again under the journal's lock, which every command needs in order to join. Returns why it stays. */
  async #deleteUnlessNeeded(folder: string): Promise<string | undefined> {
    if (this.request.dryRun) return this.#judge(viewSession(folder));
    const journal = new Journal(folder, "append");
    try {
      if (!journal.tryLock()) return IN_USE;
      const view = new SessionView(folder, journal.state);
      const reason = await this.#judge(view);
      if (reason) return reason;
      for (const worktree of worktreesOf(view.state)) {
        if (isBeingJoined(view)) return IN_USE;
        await this.worktrees.delete(worktree);
      }
      const contents = readdirSync(folder).filter((name) => name !== JOURNAL);
      // A command that comes later than this finds no session, or stops with an error.
      if (isBeingJoined(view)) return IN_USE;
      // The journal goes last, so that a prune that is cut short can be run again.
      for (const name of [...contents, JOURNAL]) rmSync(join(folder, name), { recursive: true, force: true });
    } finally {
      journal.close();
    }
    removeIfEmpty(folder);
    return undefined;
  }

  /** Deletes the worktrees that are done with, under the journal's lock, and adds each to `cleared`. */
  async #clearFinished(folder: string, cleared: string[]): Promise<void> {
    const { dryRun, before } = this.request;
    const journal = new Journal(folder, dryRun ? "read" : "append");
    try {
      if (!dryRun && !journal.tryLock()) return;
      const view = viewJournal(journal);
      if (reasonToLeaveAlone(view, before) || view.state.movedTo !== undefined) return;
      for (const { worktree } of finishedTasks(view.state)) {
        if (!worktree || !existsSync(worktree.path) || this.#neededBy.has(worktree.path)) continue;
        if ((await this.worktrees.reasonToKeep(worktree, view.state)) || isBeingJoined(view)) continue;
        if (!dryRun) await this.worktrees.delete(worktree);
        cleared.push(worktree.path);
      }
    } finally {
      journal.close();
    }
  }

  async #judge(view: SessionView): Promise<string | undefined> {
    const reason = reasonToKeep(view, this.request.before) ?? this.#whoNeeds(view);
    if (reason) return reason;
    for (const worktree of worktreesOf(view.state)) {
      const held = await this.worktrees.reasonToKeep(worktree, view.state);
      if (held) return held;
    }
    return undefined;
  }

  #whoNeeds({ folder, state }: SessionView): string | undefined {
    const { movedTo } = state;
    // Its continuation has its worktrees, and points to its answers.
    const places = movedTo === undefined ? [] : [storeOf(this.site), dirname(folder)].map((at) => join(at, movedTo));
    if (places.some((place) => existsSync(place) && !this.#deleted.has(place))) {
      return `it was continued as ${movedTo}, which is kept`;
    }
    const child = this.#neededBy.get(folder);
    if (child) return `it encloses ${child}, which is kept`;
    const sharer = worktreesOf(state).flatMap(({ path }) => this.#neededBy.get(path) ?? [])[0];
    return sharer && `it shares a worktree with ${sharer}, which is kept`;
  }

  #keepWhatItNeeds({ folder, worktrees, parent }: Candidate): void {
    for (const path of parent === undefined ? worktrees : [parent, ...worktrees]) {
      this.#neededBy.set(path, basename(folder));
    }
  }
}

function worktreesOf(state: SessionState | undefined): Worktree[] {
  return [...(state?.tasks.values() ?? [])].flatMap(({ worktree }) => worktree ?? []);
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
  }
}
