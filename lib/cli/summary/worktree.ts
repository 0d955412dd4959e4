import { existsSync } from "node:fs";
import type { TaskStatus } from "../../inspect/status";
import { describeCommand } from "../../process/program";

/** Where a task's work is, and what to do with it. */
export function describeWorktree({ worktree, state }: TaskStatus): string[] {
  if (!worktree || (state !== "completed" && !existsSync(worktree.path))) return [];
  const { branch, path, diffstat, repository } = worktree;
  const git = (...words: string[]): string =>
    describeCommand(["git", ...(repository === process.cwd() ? [] : ["-C", repository]), ...words]);
  return [
    `branch ${branch}${diffstat ? `: ${diffstat}` : ""}`,
    state === "completed" ? `merge: ${git("merge", branch)}` : `unfinished work is in ${path}`,
    `discard: ${git("worktree", "remove", "--force", path)} && ${git("branch", "-D", branch)}`,
  ];
}
