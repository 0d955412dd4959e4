// What `oma run` and `oma timeout` share: their command is to run as if oma were not there.
import { type ConfiguredSite, configureSite, locateSite } from "../config/call-site";
import { errorCode, OmaError } from "../errors";
import type { Observer } from "../operations/observer";
import type { RunOutcome } from "../operations/run";
import { inheritedIgnoredSignals, inheritedOpenFilesLimit } from "../process/inheritance";
import type { Sharing } from "../process/keeper";
import { exactVariables } from "../process/raw-text";
import { foregroundSharing } from "../process/terminal";
import { sessionNameOf } from "../session/open";
import { configuredSiteOf } from "./command";
import { describeIncident, ownTaskOf } from "./event-lines";
import { onJoin } from "./observer";
import type { BudgetFlags } from "./options";
import { printLines, STDERR, say } from "./output";
import type { SignalDiversion } from "./signals";
import { nameOfDeletedFolder } from "./working-folder";

/** Call it before opening any file. */
export async function enterForeground(flags: BudgetFlags): Promise<{ site: ConfiguredSite; sharing: Sharing }> {
  const shared = foregroundSharing();
  const site = await (hasFolder() ? configuredSiteOf(flags) : siteOfDeletedFolder(flags));
  const sharing = {
    ...shared,
    folder: process.platform === "win32" ? undefined : site.cwd,
    ignoredSignals: inheritedIgnoredSignals(site.variables),
    maxOpenFiles: inheritedOpenFilesLimit(),
  };
  return { site: { ...site, variables: exactVariables(site.variables) }, sharing };
}

/** Says nothing but what a user should hear of even from a silent command. */
export function foregroundObserver(divert: SignalDiversion): Observer {
  return {
    notice: say,
    onJoin(session) {
      session.journal.listeners.add((event) => {
        const incident = describeIncident(event);
        if (incident && ownTaskOf(event, session)) say(incident);
      });
      return onJoin(session, divert);
    },
  };
}

/** A command that fails by itself has had its own say. */
export function explain({ verdict, checkOutput }: RunOutcome): void {
  if (!verdict || verdict.outcome === "completed" || verdict.cause === "exit") return;
  printLines([...(checkOutput ? [checkOutput] : []), `oma: ${verdict.reason}`], STDERR);
}

function hasFolder(): boolean {
  try {
    return process.cwd() !== "";
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false;
    throw error;
  }
}

/** The folder's former name leads to the project. No check can start there. */
async function siteOfDeletedFolder({ projectRoot, sessionId: id }: BudgetFlags): Promise<ConfiguredSite> {
  const name = nameOfDeletedFolder();
  const site = await configureSite(locateSite(name ?? "/(deleted folder)", process.env, projectRoot));
  // A session that is looked for in the wrong project would begin again, with a fresh budget.
  if ((name ?? projectRoot) === undefined && sessionNameOf({ site, id }) !== undefined) {
    throw new OmaError("the working folder has been deleted, so the session's project is unknown");
  }
  return site;
}
