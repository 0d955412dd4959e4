// A look at the session that a new job is to join, before it is opened.
import type { ConfiguredSite } from "../config/call-site";
import { lookForSession } from "../journal/store/locations";
import { sessionNameOf } from "../session/open";
import { type SessionView, viewSession } from "../session/view";

export function viewIfStored(site: ConfiguredSite, id: string | undefined): SessionView | undefined {
  const name = sessionNameOf({ site, id });
  const folder = name === undefined ? undefined : lookForSession(site, name);
  return folder === undefined ? undefined : viewSession(folder);
}

/** Says whether the session has a task. It reads the journal once, and only if it is asked. */
export function taskFinder(site: ConfiguredSite, sessionId: string | undefined): (task: string) => boolean {
  let stored: { view?: SessionView } | undefined;
  return (task) => {
    stored ??= { view: viewIfStored(site, sessionId) };
    return stored.view?.state.tasks.has(task) === true;
  };
}
