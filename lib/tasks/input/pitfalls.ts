// What is allowed, but easily not what the user meant. Each gives one notice at most, however many tasks it concerns.
import { didYouMean } from "../../config/spelling";
import type { TaskSpec } from "../../journal/task-spec";
import type { Plan } from "./plan";

/** A mistyped id would pass without the checks that the plan requires. */
export function noteUnplanned(plan: Plan, id: string | undefined): string[] {
  if (id === undefined || plan.tasks.has(id)) return [];
  if (![...plan.tasks.values()].some((task) => task.required_checks.length > 0)) return [];
  return [`${plan.path} has no task "${id}", so it gets no required checks${didYouMean(id, [...plan.tasks.keys()])}`];
}

export function noteUnseenBranch(specs: TaskSpec[]): string[] {
  const isolated = new Set(specs.filter((spec) => spec.isolated).map(({ id }) => id));
  for (const { id, needs } of specs) {
    const need = isolated.has(id) ? undefined : needs?.find((one) => isolated.has(one));
    if (need) return [`task ${id} will not see the work of ${need}, unless it has "isolation: worktree" too`];
  }
  return [];
}
