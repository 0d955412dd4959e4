// Where a begun run's claim is written, and where it is kept.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createFolder, LOGS } from "../../journal/store/locations";
import { createLogFile } from "../../session/logs";
import type { Session } from "../../session/session";
import type { Claim } from "./claim";

/** In the work tree where possible: the session is in git's folder, which an agent's sandbox does not let it write. */
export function offerClaimPath(session: Session, runId: string): string {
  const { root } = session.site.project;
  if (root === undefined) return keptPath(session, runId);
  const folder = join(root, ".agents", "state", "claims");
  try {
    if (createFolder(folder)) writeFileSync(join(folder, ".gitignore"), "*\n");
    return join(folder, `${runId}.claim.json`);
  } catch {
    return keptPath(session, runId);
  }
}

/** Copies a claim into the session, out of reach of `git clean`. Returns the copy's path. */
export function keepClaim(session: Session, runId: string, { path, ...claim }: Claim): string {
  const kept = keptPath(session, runId);
  if (path !== kept) createLogFile(kept, `${JSON.stringify(claim, null, 2)}\n`);
  return kept;
}

function keptPath({ folder }: Session, runId: string): string {
  return join(folder, LOGS, `${runId}.claim.json`);
}
