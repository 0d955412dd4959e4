// Whether a workspace can have a worktree.
import type { Git } from "./git";
import type { Checkout } from "./repository";

/** Why a commit would lack the files that an agent makes in the workspace, if it would. */
export async function findIgnoredWorkspace(git: Git, { repository, prefix }: Checkout): Promise<string | undefined> {
  if (prefix === "") return undefined;
  const isIgnored = (path: string): Promise<boolean> =>
    git.at(repository).holds(["check-ignore", "--quiet", "--no-index", "--", `./${path}`]);
  if (!(await isIgnored(`${prefix}new-file`))) return undefined;
  // Rules that let in only certain names ignore the probe too, but then the folder has tracked files.
  if (!(await isIgnored(prefix.slice(0, -1))) && (await git.list(["ls-files", "-z"])).length > 0) return undefined;
  return `git ignores ${git.cwd}, so no commit would hold the work done there; run the task without isolation`;
}

/** It runs no filter, so a file that has one may seem changed. */
export async function hasUncommittedChanges(git: Git): Promise<boolean> {
  const status = ["status", "--porcelain", "--no-renames", "--ignore-submodules=dirty"];
  return (await git.run([...(await withoutFilters(git)), ...status])) !== "";
}

/** Options that keep a command from running the repository's filters, such as git-lfs, where nothing would supervise them. */
export async function withoutFilters(git: Git): Promise<string[]> {
  const keys = await git.find(["config", "--name-only", "--get-regexp", "^filter[.].*[.](clean|process|required)$"]);
  return keys?.split("\n").flatMap((key) => ["-c", `${key}=`]) ?? [];
}
