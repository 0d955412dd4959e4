// Which folder a session gets.
import { existsSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallSite } from "../config/call-site";
import { isReadOnlyError, Journal } from "../journal/journal";
import { randomId } from "../journal/names";
import { createFolder, createTemporaryStore, storeOf, userStore } from "../journal/store/locations";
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
export function openJournal(
  { site, id, folder: found, isDisposable, isNested }: Placement,
  ancestors: Ancestors,
): Journal {
  const store = isDisposable ? userStore(site.variables) : storeOf(site);
  const folder = ancestors.takeJoinable(id) ?? found ?? join(store, id);
  try {
    if (createFolder(folder)) hideFromGit(dirname(folder));
    return new Journal(folder, "create");
  } catch (error) {
    // Only where no stored budget is lost by it: a nested command has inherited its own.
    if (!isDisposable && !(isNested && isReadOnlyError(error))) throw error;
    ancestors.add(folder);
    const ownId = existsSync(folder) ? `${id}-${randomId(6)}` : id;
    return new Journal(join(createTemporaryStore(), ownId), "create");
  }
}

function hideFromGit(store: string): void {
  const path = join(store, ".gitignore");
  try {
    // An empty one is what a full disk has left.
    if (!statSync(path, { throwIfNoEntry: false })?.size) writeFileSync(path, "*\n");
  } catch {
    // Whatever the cause, the journal meets it next, and names it.
  }
}
