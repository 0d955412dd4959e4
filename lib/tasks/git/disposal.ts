import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { OmaError } from "../../errors";
import { userStateFolder } from "../../journal/store/locations";
import type { Worktree } from "../../journal/worktrees";
import { liesWithin } from "../../recover/prune/stores";
import { askGit, hasBranch } from "./old-git";

/** oma's own branches do not count: one task's work is not safe because another has merged it. */
const USERS_BRANCHES = ["--exclude=oma/*", "--branches", "--exclude=*/oma/*", "--remotes"];

/** Whatever git cannot answer is a reason too. */
export async function reasonToKeepWorktree({ variables }: CallSite, worktree: Worktree): Promise<string | undefined> {
  const { path, branch, repository, base } = worktree;
  // Agents can write to the journal, so what it names is not trusted to be oma's.
  if (!branch.startsWith("oma/") || !/^[0-9a-f]+$/.test(base)) return `${branch} is not a branch that oma made`;
  const tips = (await hasBranch(repository, branch)) ? [`refs/heads/${branch}`] : [];
  if (existsSync(path)) {
    if (!liesWithin(join(userStateFolder(variables), "worktrees"), path)) return `${path} is not among oma's worktrees`;
    const head = existsSync(join(path, ".git")) ? await askGit(path, "rev-parse", "HEAD") : undefined;
    const changes = await askGit(path, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none");
    if (head === undefined || changes === undefined) return `git cannot tell what ${path} holds`;
    if (changes !== "") return `${path} holds uncommitted work`;
    tips.push(head);
  }
  if (tips.length === 0) return undefined;
  const unmerged = await askGit(
    repository,
    "rev-list",
    "--max-count=1",
    ...tips,
    "--not",
    base,
    ...USERS_BRANCHES,
    "--",
  );
  return unmerged === "" ? undefined : `the worktree of ${branch} holds unmerged work`;
}

export async function deleteWorktree({ variables }: CallSite, worktree: Worktree): Promise<void> {
  const { path, branch, repository } = worktree;
  // Not forced, so git looks once more for changes, and respects a lock. It also forgets a folder that is gone.
  await askGit(repository, "worktree", "remove", "--", path);
  if (existsSync(path)) throw new OmaError(`git would not remove ${path}; is it locked, or does it have submodules?`);
  if ((await hasBranch(repository, branch)) && (await askGit(repository, "branch", "-D", branch)) === undefined) {
    throw new OmaError(`git would not delete the branch ${branch}; is it checked out?`);
  }
  const home = dirname(path);
  const isOurs = existsSync(home) && liesWithin(join(userStateFolder(variables), "worktrees"), home);
  if (isOurs && readdirSync(home).length === 0) rmdirSync(home);
}
