// Where sessions are found. The rest of oma uses the store through this file.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { isWithin, upwardFrom } from "../../config/paths";
import { mapToMainCheckout } from "../../config/project";
import { trustFrom } from "../../config/trust";
import { errorMessage, OmaError } from "../../errors";
import { checkName } from "../names";
import { readOrigin } from "./first-record";
import { holdsSession, LOGS, sessionFoldersIn } from "./folders";
import { type Layout, layoutOf } from "./layout";
import { restoreLink } from "./link";
import { settleStore } from "./settle";
import { userStore, userStores } from "./user-stores";

export { createFolder, holdsSession, JOURNAL, LOGS, PRIVATE_FILE, PRIVATE_FOLDER, sessionFoldersIn } from "./folders";
export { createTemporaryStore, userStateFolder, userStateFolders, userStore } from "./user-stores";

/** The folder in which a project's new sessions are stored. */
export function storeOf({ project: { root }, variables }: CallSite): string {
  return root === undefined ? userStore(variables) : layoutOf(root).store;
}

/** The project's store, and the user's, which all projects share. */
export function allStores({ project: { root }, variables }: CallSite): string[] {
  if (root === undefined) return userStores(variables);
  const layout = layoutOf(root);
  settleStore(layout);
  return [layout.store, ...userStores(variables)];
}

/** The project's sessions, also those that had to go to a store of the user's. Outside any project, all of the user's. */
export function sessionsOf(site: CallSite): string[] {
  const {
    project: { root },
    variables,
  } = site;
  if (root === undefined) return userStores(variables).flatMap(sessionFoldersIn);
  // The session of an unnamed run, which is gone in a moment, has no folder for logs.
  const isListed = (folder: string): boolean => existsSync(join(folder, LOGS)) && readOrigin(folder)?.root === root;
  return [...sessionsInProject(site), ...visibleUserStores(site).flatMap(sessionFoldersIn).filter(isListed)];
}

export interface Listing {
  folders: string[];
  /** One for each store that could not be read. */
  errors: string[];
}

/** The project's sessions and the user's. A store that cannot be read hides none of the others. */
export function allSessions(site: CallSite): Listing {
  const errors: string[] = [];
  const unlessUnreadable = (list: () => string[]): string[] => {
    try {
      return list();
    } catch (error) {
      errors.push(errorMessage(error));
      return [];
    }
  };
  const ofProject = unlessUnreadable(() => sessionsInProject(site));
  const ofUser = userStores(site.variables).flatMap((store) => unlessUnreadable(() => sessionFoldersIn(store)));
  return { folders: [...ofProject, ...ofUser], errors };
}

/** Looks wherever a command in this folder could have stored the session, so that its name never gets a fresh budget. */
export function lookForSession(site: CallSite, id: string): string | undefined {
  checkName(id, "session id");
  for (const layout of layoutsAround(site)) {
    const folder = lookInProject(layout, id, layout.root === site.project.root);
    if (folder) return asSpeltOnDisk(folder);
  }
  const folder = lookInUserStores(site, id).find((one) => wasOpenedAround(site, one));
  return folder && asSpeltOnDisk(folder);
}

/** For a session that has to exist. That may also be one that the user opened elsewhere, outside any project. */
export function findSessionFolder(site: CallSite, id: string): string {
  const folder = lookForSession(site, id) ?? lookInUserStores(site, id)[0];
  if (!folder) throw new OmaError(`no session "${id}" in ${storeOf(site)}; "oma agent status" lists them`);
  return folder;
}

/** For the end of a command, whose tasks may have cleaned the work tree. */
export function restoreDocumentedPath({ project: { root } }: CallSite): void {
  if (root !== undefined) restoreLink(layoutOf(root));
}

/** With those of a folder on the way to the root that was a project itself, until `git clean` took its config. */
function sessionsInProject(site: CallSite): string[] {
  const { root } = site.project;
  if (root === undefined) return [];
  const layouts = [...layoutsAround(site)].filter(
    (layout) => layout.root === root || (isWithin(root, layout.root) && existsSync(layout.store)),
  );
  return layouts.flatMap((layout) => {
    const unmoved = settleStore(layout);
    return [...sessionFoldersIn(layout.store), ...unmoved];
  });
}

/** The project, and then each folder that may have been the project before a config or a repository came or went. */
function* layoutsAround({ cwd, project: { root } }: CallSite): Generator<Layout> {
  if (root !== undefined) yield layoutOf(root);
  const here = mapToMainCheckout(cwd, trustFrom(cwd)) ?? cwd;
  const start = root === undefined || isWithin(root, here) ? here : root;
  const trust = trustFrom(start);
  for (const folder of upwardFrom(start).filter((one) => one !== root)) {
    const [layout, agents] = [layoutOf(folder, trust), join(folder, ".agents")];
    if (existsSync(agents) ? trust(agents) : layout.repository) yield layout;
  }
}

function lookInProject(layout: Layout, id: string, isOwn: boolean): string | undefined {
  const stored = join(layout.store, id);
  if (!isOwn && !existsSync(stored) && !existsSync(join(layout.documented, id))) return undefined;
  const unmoved = settleStore(layout).find((folder) => basename(folder) === id);
  return holdsSession(stored) ? stored : unmoved;
}

/** Where the file system ignores case, `Nightly` is the session `nightly`, and must name the same branches. */
function asSpeltOnDisk(folder: string): string {
  const name = existsSync(folder) ? basename(realpathSync.native(folder)) : "";
  return name.toLowerCase() === basename(folder).toLowerCase() ? join(dirname(folder), name) : folder;
}

function lookInUserStores(site: CallSite, id: string): string[] {
  return visibleUserStores(site)
    .map((store) => join(store, id))
    .filter(holdsSession);
}

/** A store that cannot even be seen, as under another user's HOME, cannot have been written either. */
function visibleUserStores({ variables }: CallSite): string[] {
  return userStores(variables).filter((store) => existsSync(store));
}

/** A project does not join a session of the same name that the user opened in some unrelated folder. */
function wasOpenedAround({ project: { root } }: CallSite, folder: string): boolean {
  const origin = readOrigin(folder)?.root;
  return root === undefined || origin === undefined || isWithin(origin, root) || isWithin(root, origin);
}
