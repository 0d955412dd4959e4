// A first look at a session, without its journal's lock.
import type { CallSite } from "../../config/call-site";
import { errorCode, errorMessage } from "../../errors";
import { readSession } from "../../journal/journal";
import type { SessionState } from "../../journal/state";
import { describeCopy } from "../../journal/store/deed";
import type { Worktree } from "../../journal/worktrees";
import { SessionView } from "../../session/view";
import { reasonToKeep } from "./reasons";
import { belongsTo, isBehindLink } from "./stores";

export interface SurveyedSession {
  folder: string;
  startedAt: number;
  worktrees: string[];
  parent?: string;
  /** The session to which it has handed on its worktrees. */
  movedTo?: string;
  /** The sessions that were opened only to land its tasks. */
  landedIn: string[];
  /** Why it stays. */
  reason?: string;
  /** Its journal can be read, and is this project's own. */
  isSound: boolean;
}

/** Nothing for another project's session. */
export function survey(site: CallSite, folder: string, before: number): SurveyedSession | undefined {
  let state: SessionState | undefined;
  let doubt: string | undefined;
  let reason: string | undefined;
  try {
    state = readSession(folder);
    if (!belongsTo(site, folder, state)) return undefined;
    if (isBehindLink(site, folder)) doubt = "it lies behind a symbolic link";
    else if (state.copiedFrom !== undefined) doubt = describeCopy(folder, state.copiedFrom);
    else reason = reasonToKeep(new SessionView(folder, state), before);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || !belongsTo(site, folder, undefined)) return undefined;
    doubt = errorMessage(error);
  }
  return {
    folder,
    startedAt: state?.header?.at ?? 0,
    worktrees: worktreesOf(state).map(({ path }) => path),
    parent: state?.header?.parent,
    movedTo: state?.movedTo,
    landedIn: [...(state?.tasks.values() ?? [])].flatMap(({ landings = [] }) =>
      landings.flatMap(({ session }) => session ?? []),
    ),
    reason: doubt ?? reason,
    isSound: doubt === undefined,
  };
}

export function worktreesOf(state: SessionState | undefined): Worktree[] {
  return [...(state?.tasks.values() ?? [])].flatMap(({ worktree }) => worktree ?? []);
}
