// Which folders prune may touch.

import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import type { CallSite } from "../../config/call-site";
import { findProject } from "../../config/project";
import type { SessionState } from "../../journal/state";
import { layoutOf } from "../../journal/store/layout";
import { JOURNAL, storeOf } from "../../journal/store/locations";

/** True if `path` is below `base`, and no symbolic link lies on the way from one to the other. */
export function liesWithin(base: string, path: string): boolean {
  const way = relative(base, path);
  if (way === "" || way.startsWith("..") || isAbsolute(way) || !existsSync(path)) return false;
  return realpathSync(path) === join(realpathSync(base), way);
}

export function isBehindLink(site: CallSite, folder: string): boolean {
  const root = ownRootOf(site, folder);
  const base = root === undefined ? dirname(folder) : (layoutOf(root).repository?.commonFolder ?? root);
  return !liesWithin(base, join(folder, JOURNAL));
}

/** The user's and the temporary store are shared by all projects, so there the journal must say whose it is. */
export function belongsTo(site: CallSite, folder: string, state: SessionState | undefined): boolean {
  if (ownRootOf(site, folder) !== undefined) return true;
  const root = state?.header?.root;
  if (root === undefined) return dirname(folder) === storeOf(site);
  return site.project.root === undefined ? findProject(root).root === undefined : root === site.project.root;
}

function ownRootOf(site: CallSite, folder: string): string | undefined {
  return dirname(folder) === storeOf(site) ? site.project.root : undefined;
}
