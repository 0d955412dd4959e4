// The records of a task's own checkout, and what they add up to.
import * as v from "valibot";
import { type EventIn, event, text } from "./shapes";

const worktree = v.object({ path: text, branch: text, repository: text, base: text });

export type Worktree = v.InferOutput<typeof worktree>;

export const WORKTREE_EVENTS = {
  worktree: event("worktree", { task: text, worktree }),
};

export interface TaskCheckout {
  worktree?: Worktree;
}

export function applyToWorktree(task: TaskCheckout, event: EventIn<typeof WORKTREE_EVENTS>): void {
  task.worktree = event.worktree;
}
