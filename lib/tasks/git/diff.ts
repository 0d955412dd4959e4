// A task's own work as a patch, whether it is on the branch or only in the worktree.
import { existsSync } from "node:fs";
import { OmaError } from "../../errors";
import { startOf, type Worktree } from "../../journal/worktrees";
import type { Variables } from "../../process/environment";
import { checkpointRefOf } from "./checkpoint";
import { gitsWithoutSession } from "./contained-git";
import { isUnready } from "./places";
import { findCommit } from "./repository";
import { takeSnapshot } from "./snapshot";
import { type Gits, LostWorktree, openWorkFolder, withIndexCopy } from "./work-folder";

const FORMATS = { patch: ["--patch", "--binary"], stat: ["--stat"] };

export type DiffFormat = keyof typeof FORMATS;

/** The worktree, its index and every ref stay as they are, so an agent may be at work there. */
export async function diffWork(
  variables: Variables,
  worktree: Worktree,
  { isCompleted, format }: { isCompleted: boolean; format: DiffFormat },
): Promise<Buffer> {
  const start = startOf(worktree);
  if (!/^[0-9a-f]+$/.test(start)) throw new OmaError(`${JSON.stringify(start)} is not a commit`);
  const gits = gitsWithoutSession(variables, worktree.repository);
  const work =
    (isCompleted ? undefined : await findUnfinished(gits, worktree)) ?? (await findCommitted(gits, worktree));
  // Plumbing, so that none of the user's settings for diffs makes a patch that `git apply` refuses.
  return gits.supervised.bytes([
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-r",
    "-M",
    ...FORMATS[format],
    start,
    work ?? start,
  ]);
}

async function findUnfinished(gits: Gits, worktree: Worktree): Promise<string | undefined> {
  const { path } = worktree;
  const folder = isUnready(path) ? undefined : openWorkFolder(path, gits);
  if (!folder && existsSync(path) && !isUnready(path)) throw new LostWorktree(worktree);
  if (!folder) return findCommit(gits.plain, checkpointRefOf(worktree));
  const { tree, changes } = await withIndexCopy(folder, (copy) => takeSnapshot(copy, startOf(worktree)));
  return tree ?? changes.head;
}

async function findCommitted({ plain }: Gits, { branch, tip }: Worktree): Promise<string | undefined> {
  return (await findCommit(plain, `refs/heads/${branch}`)) ?? (tip && (await findCommit(plain, tip)));
}
