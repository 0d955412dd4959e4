import { basename } from "node:path";
import type { CallSite } from "../../config/call-site";
import { errorMessage, OmaError } from "../../errors";
import { allStores, findSessionFolder, holdsSession, sessionFoldersIn } from "../../journal/store/locations";
import { clearFinishedTasks, deleteSession, type Pruning, type WorktreeDisposer } from "./deletion";
import { type SurveyedSession, survey } from "./survey";
import { Ties } from "./ties";

export interface PruneRequest {
  /** Sessions with a later event stay. */
  before: number;
  /** Only this session. If it has to stay, those of its worktrees still go whose work has landed. */
  sessionId?: string;
  dryRun: boolean;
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

/** Says what became of each session that was asked for. */
export async function pruneSessions(
  site: CallSite,
  request: PruneRequest,
  worktrees: WorktreeDisposer,
): Promise<Disposal[]> {
  const pruning = { ...request, worktrees, ties: new Ties(site) };
  const named = request.sessionId === undefined ? undefined : findSessionFolder(site, request.sessionId);
  const sessions = allStores(site)
    .flatMap(sessionFoldersIn)
    .flatMap((folder) => survey(site, folder, request.before) ?? []);
  return named === undefined ? pruneAll(pruning, sessions) : pruneOne(pruning, sessions, named);
}

/** Oldest first. */
async function pruneAll(pruning: Pruning, sessions: SurveyedSession[]): Promise<Disposal[]> {
  for (const session of sessions) if (session.reason) pruning.ties.noteKept(session);
  const disposals: Disposal[] = [];
  // Newest first, because a session may have to stay for the sake of one that came from it.
  for (const session of sessions.sort((a, b) => b.startedAt - a.startedAt)) {
    const disposal = await dispose(pruning, session);
    if (disposal.reason) pruning.ties.noteKept(session);
    else pruning.ties.noteDeleted(session);
    disposals.push(disposal);
  }
  return disposals.reverse();
}

/** The named session comes first. */
async function pruneOne(pruning: Pruning, sessions: SurveyedSession[], folder: string): Promise<Disposal[]> {
  const named = sessions.find((session) => session.folder === folder);
  if (!named) throw new OmaError(`session ${basename(folder)} is another project's; prune it from there`);
  const heir = lastContinuation(named, sessions);
  for (const other of sessions.filter((session) => session !== named && session !== heir)) {
    pruning.ties.noteKept(other.movedTo === undefined ? other : { ...other, worktrees: [] });
  }
  const disposal = await dispose(pruning, named);
  if (disposal.reason === null) {
    const disposals = [disposal];
    const landings = sessions.filter((other) => named.landedIn.includes(basename(other.folder)));
    for (const landing of landings) disposals.push(await dispose(pruning, landing));
    return disposals;
  }
  if (disposal.action === "failed" || !named.isSound || !heir.isSound) return [disposal];
  try {
    await clearFinishedTasks(pruning, heir.folder, (path) => disposal.cleared.push(path));
    return [disposal];
  } catch (error) {
    return [{ ...disposal, action: "failed", reason: errorMessage(error) }];
  }
}

/** The session that has the worktrees now. */
function lastContinuation(first: SurveyedSession, sessions: SurveyedSession[]): SurveyedSession {
  const chain = new Set([first]);
  for (const { movedTo } of chain) {
    const next = sessions.find(({ folder }) => basename(folder) === movedTo);
    if (next) chain.add(next);
  }
  return [...chain].at(-1) ?? first;
}

async function dispose(pruning: Pruning, { folder, worktrees, reason: known }: SurveyedSession): Promise<Disposal> {
  const session = { sessionId: basename(folder), folder, worktrees, cleared: [] };
  try {
    const reason = known ?? (await deleteSession(pruning, folder));
    if (reason) return { ...session, action: "keep", reason };
  } catch (error) {
    // Another prune may have been quicker.
    if (holdsSession(folder)) return { ...session, action: "failed", reason: errorMessage(error) };
  }
  return { ...session, action: pruning.dryRun ? "delete" : "deleted", reason: null };
}
