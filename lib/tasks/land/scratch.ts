import { existsSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { randomId } from "../../journal/names";
import type { SessionState, TaskRecord } from "../../journal/state";
import type { Session } from "../../session/session";
import { removeWorktree } from "../git/addition";
import { addScratchCheckout, type Furnishing, furnish } from "../git/furnishing";
import { homeOfWorktrees } from "../git/places";
import type { Checkout } from "../git/repository";
import { findGitFolders, type WorkFolder } from "../git/work-folder";
import { folderWithin } from "./merged-checks";

/** No task's id starts with a dot. */
const SCRATCH_PREFIX = ".land-";
/** A scratch checkout, or what a removal that was cut short has left of one. */
const LEFTOVER = /^(?:\.\w+-)?(\.land-\w+)$/;

export interface ScratchRequest {
  session: Session;
  /** The session among whose worktrees the checkout lies, so that its `prune` finds what a killed landing has left. */
  source: SessionState;
  /** The user's. */
  checkout: Checkout;
  commit: string;
  /** The checkout gets their copied files, and the submodule commits that they have made. */
  tasks: TaskRecord[];
}

/** Lends `use` a checkout that is ready to work in. Call it under the repository's landing mutex. */
export async function inScratchCheckout<Result>(
  request: ScratchRequest,
  use: (folder: WorkFolder) => Promise<Result>,
): Promise<Result> {
  const { session, source, checkout, commit } = request;
  const home = homeOfWorktrees(session.site.variables, source, checkout.repository);
  await removeLeftovers(home, checkout);
  const path = join(home, SCRATCH_PREFIX + randomId(8));
  try {
    const [first = { session, scope: session.scope, checkout }, ...others] = furnishingsOf(request);
    const folder = await addScratchCheckout({ ...first, path, commit });
    for (const furnishing of others) await furnish(folder, furnishing);
    return await use(folder);
  } finally {
    // On Windows, a program that has the folder open keeps it from being removed. The next landing tries again.
    await removeWorktree(checkout.commonFolder, path).catch(() => {});
  }
}

/** One for each workspace and list of patterns, because `copy` is read from a task's workspace. */
function furnishingsOf({ session, checkout, tasks }: ScratchRequest): Furnishing[] {
  const otherSources = tasks.flatMap(({ worktree }) => (worktree && existsSync(worktree.path) ? [worktree.path] : []));
  const distinct = new Map(tasks.map(({ spec }) => [JSON.stringify([spec.workspace, spec.copy]), spec]));
  return [...distinct.values()].map(({ workspace, copy }) => {
    const folder = folderWithin(checkout.repository, workspace).replaceAll(sep, "/");
    return {
      session,
      scope: session.scope,
      checkout: { ...checkout, prefix: folder && `${folder}/` },
      copy,
      otherSources,
    };
  });
}

async function removeLeftovers(home: string, { commonFolder }: Checkout): Promise<void> {
  const names = existsSync(home) ? readdirSync(home) : [];
  for (const path of names.flatMap((name) => LEFTOVER.exec(name)?.[1] ?? []).map((name) => join(home, name))) {
    // Two repositories of one name share a folder, and the other may be landing now.
    const isOurs = !existsSync(path) || findGitFolders(commonFolder, path).length > 0;
    if (isOurs) await removeWorktree(commonFolder, path).catch(() => {});
  }
}
