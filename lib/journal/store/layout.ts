import { join, relative } from "node:path";
import { findRepository, type Repository } from "../../config/repository";
import { trustFrom } from "../../config/trust";

/** Where one project's sessions are. */
export interface Layout {
  root: string;
  /** The real folder. */
  store: string;
  /** `.agents/state/executions`: a link to the store in a repository, and elsewhere the store itself. */
  documented: string;
  repository?: Repository;
}

export function layoutOf(root: string, trust = trustFrom(root)): Layout {
  const documented = join(root, ".agents", "state", "executions");
  const repository = findRepository(root, trust);
  if (!repository) return { root, store: documented, documented };
  // Each project below the top of a repository has sessions of its own.
  const subproject = relative(repository.top, root);
  const store = join(repository.commonFolder, "oma", subproject && join("projects", subproject), "executions");
  return { root, store, documented, repository };
}

export function withoutGit({ root, documented }: Layout): Layout {
  return { root, store: documented, documented };
}
