// What a checkout needs besides its tracked files, so that it is ready to work in.
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { addWorktree, writeFiles } from "./addition";
import { copyFiles, findFilesToCopy } from "./copy";
import { plainGit } from "./plain-git";
import type { Checkout } from "./repository";
import { noteByProducts } from "./side-steps";
import { checkOutSubmodules } from "./submodules";
import { supervisedGit } from "./supervised-git";
import type { Gits, WorkFolder } from "./work-folder";

export interface Furnishing {
  session: Session;
  scope: Scope;
  /** The user's. */
  checkout: Checkout;
  copy?: string[];
  /** Worktrees whose submodules may have commits that the user's lack. */
  otherSources?: string[];
}

export function gitsOf(session: Session, scope: Scope, cwd: string, task?: string): Gits {
  const userVariables = session.site.variables;
  const supervised = supervisedGit({ session, scope, task }, cwd);
  return { plain: plainGit(userVariables, cwd, { scope }), supervised, userVariables };
}

/** Submodules, and copies. It may be repeated after a stop. */
export async function furnish(
  folder: WorkFolder,
  { session, scope, checkout, copy, otherSources = [] }: Furnishing,
): Promise<void> {
  const { repository } = checkout;
  await checkOutSubmodules(folder, [repository, ...otherSources]);
  const files = await findFilesToCopy(plainGit(session.site.variables, repository, { scope }), checkout, copy);
  if (files.length > 0) await noteByProducts(folder, "copy", () => copyFiles(files, repository, folder.path, scope));
}

/** A ready checkout of `commit`, on no branch and in no journal. */
export async function addScratchCheckout(request: Furnishing & { path: string; commit: string }): Promise<WorkFolder> {
  const { session, scope, checkout, path, commit } = request;
  const folder = await addWorktree({ ...gitsOf(session, scope, checkout.repository), scope, checkout, path }, [
    "--detach",
    commit,
  ]);
  await writeFiles(folder);
  await furnish(folder, request);
  return folder;
}
