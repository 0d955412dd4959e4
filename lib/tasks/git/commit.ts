// Puts finished work on the task's branch.
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { startOf, type Worktree } from "../../journal/worktrees";
import { blocked, type Setback } from "../run/verdict";
import type { Git } from "./git";
import { describePaths, readable } from "./paths";
import { createCommit, findCommit, isAncestor } from "./repository";
import { type Snapshot, takeSnapshot } from "./snapshot";
import { findStrayWork } from "./strays";
import { findWorkInSubmodules } from "./submodules";
import { readIfFile, type WorkFolder, withIndexCopy } from "./work-folder";

export interface Committed {
  outcome: "committed";
  tip: string;
  snapshot: Snapshot;
  /** Work that the branch lacks, and what to do about it. */
  shortfall?: string;
}

export function commitWork(folder: WorkFolder, worktree: Worktree, message: string): Promise<Committed | Setback> {
  return withIndexCopy(folder, async (copy, indexFile) => {
    const { path, plain: git, gitFolder } = folder;
    const ref = `refs/heads/${worktree.branch}`;
    if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(gitFolder, name)))) {
      return blocked(`it left a rebase under way; finish that in ${path}, and resume`);
    }
    const snapshot = await takeSnapshot(copy, startOf(worktree));
    const { head, branch: current, changed } = snapshot.changes;
    const unresolved = changed.filter(({ kind }) => kind === "conflict").map((one) => one.path);
    if (unresolved.length > 0) {
      return blocked(`it left conflicts in ${describePaths(unresolved)}; resolve them in ${path}, and resume`);
    }

    const branch = current && readable(current);
    const oldTip = branch === worktree.branch ? head : await findCommit(git, ref);
    const lacks = (what: string): Setback =>
      blocked(`its checkout lacks commits of ${what}; merge that in ${path}, and resume`);
    if (!head || (oldTip && !(await isAncestor(git, oldTip, head)))) return lacks(worktree.branch);
    const dropped = await countDropped(git, startOf(worktree), head);
    if (dropped > 1) return lacks(startOf(worktree));

    // The agent has amended or undone the commit that it started from. With that as a parent, a merge gives its files.
    const rejoined = dropped === 1 ? [startOf(worktree)] : [];
    const merged = mergeHeadsOf(folder);
    const tip = await commitUnlessSame(git, { tree: snapshot.tree, head, others: [...merged, ...rejoined], message });
    if (tip !== oldTip) await git.run(["update-ref", "-m", `oma: ${message}`, ref, tip, oldTip ?? ""]);
    // The agent may have switched to one of the user's branches. The reflog says so in git's words, for `strays.ts`.
    const move = `checkout: moving from ${branch ?? head} to ${worktree.branch}`;
    if (branch !== worktree.branch) await git.run(["symbolic-ref", "-m", move, "HEAD", ref]);
    if (snapshot.tree) renameSync(indexFile, join(gitFolder, "index"));
    if (merged.length > 0) await git.run(["merge", "--quit"]);

    // This goes first, because it also gives a branch to commits that have none.
    const stray = await findStrayWork(folder, worktree, { head: tip, branch });
    const shortfall = (await findUncarriedWork(folder, worktree, snapshot)) ?? stray;
    return { outcome: "committed", tip, snapshot, shortfall };
  });
}

/** The commits that are being merged, if a merge is under way. */
export function mergeHeadsOf({ gitFolder }: WorkFolder): string[] {
  return readIfFile(join(gitFolder, "MERGE_HEAD"))?.match(/^[0-9a-f]+$/gm) ?? [];
}

async function countDropped(git: Git, start: string, head: string): Promise<number> {
  return start === head
    ? 0
    : Number(await git.run(["rev-list", "--count", "--first-parent", `${head}..${start}`, "--"]));
}

async function commitUnlessSame(
  git: Git,
  { tree, head, others, message }: { tree?: string; head: string; others: string[]; message: string },
): Promise<string> {
  const isSame = others.length === 0 && (!tree || tree === (await git.run(["rev-parse", `${head}^{tree}`])));
  return isSame ? head : createCommit(git, { tree: tree ?? `${head}^{tree}`, parents: [head, ...others], message });
}

async function findUncarriedWork(
  folder: WorkFolder,
  worktree: Worktree,
  snapshot: Snapshot,
): Promise<string | undefined> {
  const submodules = await findWorkInSubmodules(folder, startOf(worktree), snapshot);
  if (submodules.length > 0) {
    return `the branch cannot hold its work in the submodule ${describePaths(submodules)}; commit and push that in ${folder.path}, and resume`;
  }
  if (snapshot.withheld.length === 0) return undefined;
  return `it changed ${describePaths(snapshot.withheld)}, which oma does not commit; add or remove that in ${folder.path}, and resume`;
}
