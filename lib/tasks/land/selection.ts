// Which tasks to land, and in which order. Pure.
import { didYouMean } from "../../config/spelling";
import { OmaError } from "../../errors";
import { goesBy } from "../../inspect/status";
import type { SessionState, TaskRecord } from "../../journal/state";
import { inDependencyOrder } from "../input/graph";
import { type LandOrder, verifyOf } from "./order";

/** The session's tasks that get a branch. A candidate does not count: its work lands through the task that it won. */
export function tasksWithBranches({ tasks }: SessionState): TaskRecord[] {
  return [...tasks.values()].filter(({ spec }) => spec.isolated && spec.subtaskOf === undefined);
}

export function findNamedTasks(state: SessionState, names: string[]): TaskRecord[] {
  const tasks = [...state.tasks.values()].filter(({ spec }) => spec.subtaskOf === undefined);
  return names.flatMap((name) => {
    const exact = tasks.filter(({ spec }) => spec.id === name);
    const named = exact.length > 0 ? exact : tasks.filter(({ spec }) => goesBy(name, spec));
    if (named.length > 0) return named;
    const ids = tasks.map(({ spec }) => spec.id);
    throw new OmaError(`session ${state.header?.id} has no task "${name}" to land${didYouMean(name, ids)}`);
  });
}

/** A branch holds the work of the tasks that it needs, so those land with it, and before it. */
export function withNeedsInOrder(state: SessionState, wanted: TaskRecord[]): TaskRecord[] {
  const chosen = new Set(wanted.map(({ spec }) => spec.id));
  for (const id of chosen) for (const need of branchedNeeds(state, id)) chosen.add(need.spec.id);
  const order = inDependencyOrder([...state.tasks.values()].map(({ spec }) => spec));
  return order.filter(({ id }) => chosen.has(id)).flatMap(({ id }) => state.tasks.get(id) ?? []);
}

/**
 * Puts last the tasks that have no check, unless a task with a check needs them. Ahead of the others, a bisection would
 * land such a task unchecked, and then blame the task whose check it has broken.
 */
export function checkedFirst(order: LandOrder, tasks: TaskRecord[]): TaskRecord[] {
  const checked = tasks.filter((task) => verifyOf(order, task) !== undefined || task.spec.checks?.length);
  const first = new Set(withNeedsInOrder(order.source, checked));
  return [...tasks.filter((task) => first.has(task)), ...tasks.filter((task) => !first.has(task))];
}

/** Looks through needed tasks that have no branch, or none in `repository`, to those that they need. */
export function branchedNeeds({ tasks }: SessionState, id: string, repository?: string): TaskRecord[] {
  const ids = new Set(tasks.get(id)?.spec.needs);
  const found: TaskRecord[] = [];
  for (const needed of ids) {
    const task = tasks.get(needed);
    if (task?.spec.isolated && (repository === undefined || task.worktree?.repository === repository)) found.push(task);
    else for (const need of task?.spec.needs ?? []) ids.add(need);
  }
  return found;
}

/**
 * Groups items, given in dependency order, into as few rounds of one target each as their needs allow. What an item
 * needs comes before it in its own round, or in an earlier one.
 */
export function splitIntoRounds<Item>(
  items: Item[],
  targetOf: (item: Item) => string,
  needsOf: (item: Item) => Item[],
): Item[][] {
  const rounds: { target: string; items: Item[] }[] = [];
  const roundOf = new Map<Item, number>();
  for (const item of items) {
    const target = targetOf(item);
    const earliest = needsOf(item).reduce((latest, need) => Math.max(latest, roundOf.get(need) ?? 0), 0);
    const fitting = rounds.findIndex((round, index) => index >= earliest && round.target === target);
    const index = fitting >= 0 ? fitting : rounds.push({ target, items: [] }) - 1;
    rounds[index]?.items.push(item);
    roundOf.set(item, index);
  }
  return rounds.map((round) => round.items);
}
