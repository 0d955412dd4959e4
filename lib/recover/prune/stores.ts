// Which folders prune may touch.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { findProject, type Project } from "../../config/project";
import type { SessionState } from "../../journal/state";
import { JOURNAL, storeOf } from "../../journal/store/locations";

/** True if `path` is below `base`, and no symbolic link lies on the way from one to the other. */
export function liesWithin(base: string, path: string): boolean {
  const way = relative(base, path);
  if (way === "" || way.startsWith("..") || isAbsolute(way) || !existsSync(path)) return false;
  return realpathSync(path) === join(realpathSync(base), way);
}

export function isBehindLink(project: Project, folder: string): boolean {
  return !liesWithin(ownRootOf(project, folder) ?? dirname(folder), join(folder, JOURNAL));
}

/** The user's and the temporary store are shared by all projects, so there the journal must say whose it is. */
export function belongsTo(project: Project, folder: string, state: SessionState | undefined): boolean {
  if (ownRootOf(project, folder) !== undefined) return true;
  const root = state?.header?.root;
  if (root === undefined) return dirname(folder) === storeOf(project);
  return project.root === undefined ? findProject(root).root === undefined : root === project.root;
}

function ownRootOf(project: Project, folder: string): string | undefined {
  return dirname(folder) === storeOf(project) ? project.root : undefined;
}
