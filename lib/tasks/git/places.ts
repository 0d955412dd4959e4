// Where oma keeps worktrees: in the user's state folder, out of sight of the project's own tools.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SessionState } from "../../journal/state";
import { PRIVATE_FOLDER, userStateFolder } from "../../journal/store/locations";
import type { Variables } from "../../process/environment";

export const WORKTREES = "worktrees";

/** The folder that holds a session's worktrees of one repository. */
export function homeOfWorktrees(variables: Variables, state: SessionState, repository: string): string {
  // The uid keeps apart sessions of one name in different projects.
  return join(userStateFolder(variables), WORKTREES, `${basename(repository)}-${state.header?.uid.slice(0, 8)}`);
}

export function isUnready(path: string): boolean {
  return existsSync(unreadyMarkOf(path));
}

export function markUnready(path: string): void {
  mkdirSync(dirname(path), PRIVATE_FOLDER);
  writeFileSync(unreadyMarkOf(path), "");
}

export function markReady(path: string): void {
  rmSync(unreadyMarkOf(path), { force: true });
}

/** This file exists while oma is making the worktree, and so says that nobody has worked in it. No id starts with a dot. */
function unreadyMarkOf(path: string): string {
  return join(dirname(path), `.unready-${basename(path)}`);
}
