// Which folder a session gets.
import { basename, join } from "node:path";
import type { CallSite } from "../config/call-site";
import { errorMessage, OmaError } from "../errors";
import { Journal } from "../journal/journal";
import { randomId } from "../journal/names";
import { noteChild } from "../journal/store/child-notes";
import { isReadOnlyError } from "../journal/store/folders";
import { type Layout, layoutOf, withoutGit } from "../journal/store/layout";
import { isLink, restoreLink } from "../journal/store/link";
import { createTemporaryStore, lookForSession, storeOf, userStore } from "../journal/store/locations";
import { createStore } from "../journal/store/settle";
import type { Ancestors } from "./lineage";

export interface Placement {
  site: CallSite;
  id: string;
  /** Of a session that has been found already. */
  folder?: string;
  isDisposable: boolean;
  isNested: boolean;
}

/** Opens the session's journal, and makes it if it is new. */
export function openJournal(placement: Placement, ancestors: Ancestors): Journal {
  if (placement.isDisposable) return createInAnyUserStore(placement);
  const journal = openLasting(placement, ancestors);
  for (const { access, state } of ancestors.journals) {
    if (access === "read" && state.header) noteChild(state.header.uid, journal.folder);
  }
  return journal;
}

function openLasting(placement: Placement, ancestors: Ancestors): Journal {
  const { site, id, isNested } = placement;
  const found = findFolder(placement, ancestors);
  try {
    return found === undefined ? createLasting(placement) : new Journal(found, "create");
  } catch (error) {
    // Only a nested command may go on elsewhere: it has inherited its budget, and the session above it still binds it.
    if (!isNested || !isReadOnlyError(error)) {
      if (error instanceof OmaError) throw error;
      throw new OmaError(`cannot open ${found ?? join(storeOf(site), id)}: ${errorMessage(error)}`);
    }
    ancestors.add(found);
    return createIn(createTemporaryStore(), found === undefined ? id : `${id}-${randomId(6)}`);
  }
}

function findFolder({ site, id, folder }: Placement, ancestors: Ancestors): string | undefined {
  const joined = ancestors.takeJoinable(id);
  const stored = joined ?? folder ?? lookForSession(site, id);
  // Where case is ignored, an enclosing session can answer to another spelling. It must not be its own ancestor.
  return joined ?? (stored && (ancestors.takeJoinable(basename(stored)) ?? stored));
}

function createLasting(placement: Placement): Journal {
  const { project, variables } = placement.site;
  if (project.root === undefined) return createIn(userStore(variables), placement.id);
  const layout = layoutOf(project.root);
  try {
    return createInProject(layout, placement.id);
  } catch (error) {
    if (!layout.repository || !isReadOnlyError(error)) throw error;
  }
  // Sandboxes such as Codex's keep `.git` read-only. The first command outside moves the session from the work tree.
  try {
    if (!isLink(layout.documented)) return createInProject(withoutGit(layout), placement.id);
  } catch (error) {
    if (!isReadOnlyError(error)) throw error;
  }
  return createInAnyUserStore(placement);
}

function createInProject(layout: Layout, id: string): Journal {
  createStore(layout);
  const journal = createIn(layout.store, id);
  restoreLink(layout);
  return journal;
}

function createInAnyUserStore({ site, id }: Placement): Journal {
  try {
    return createIn(userStore(site.variables), id);
  } catch {
    return createIn(createTemporaryStore(), id);
  }
}

function createIn(store: string, id: string): Journal {
  return new Journal(join(store, id), "create");
}
