// The records of a task's own checkout, and what they add up to.
import * as v from "valibot";
import { type EventIn, event, maybe, text } from "./shapes";

const worktree = v.object({
  path: text,
  branch: text,
  repository: text,
  /** The user's HEAD when the task started. */
  base: text,
  /** The branch that the user had checked out then. */
  from: maybe(text),
  /** Where the task's own work begins, if that is after `base`: the merge of the tasks that it needs. */
  start: maybe(text),
  /** The branch's last commit when the task completed. */
  tip: maybe(text),
  /** The ref that holds the unfinished work. */
  checkpoint: maybe(text),
});

export type Worktree = v.InferOutput<typeof worktree>;

/** The diffstat of a task that has changed nothing. */
export const NO_CHANGES = "no changes";

export const WORKTREE_EVENTS = {
  /** Written again whenever one of its facts changes. `remade` says that the folder was gone, with its files. */
  worktree: event("worktree", { task: text, worktree, remade: maybe(v.boolean()) }),
};

export interface TaskCheckout {
  worktree?: Worktree;
}

export function applyToWorktree(
  task: TaskCheckout & { worked?: unknown },
  event: EventIn<typeof WORKTREE_EVENTS>,
): void {
  task.worktree = event.worktree;
  if (event.remade) task.worked = undefined;
}

export function startOf({ start, base }: Worktree): string {
  return start ?? base;
}
