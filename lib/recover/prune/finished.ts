// Which worktrees may go from a session that itself has to stay.
import type { SessionState, TaskRecord } from "../../journal/state";

/** The completed tasks that no unfinished task needs, directly or through others. */
export function finishedTasks({ tasks }: SessionState): TaskRecord[] {
  const all = [...tasks.values()];
  const wanted = new Set(all.filter(({ finish }) => finish?.outcome !== "completed").map(({ spec }) => spec.id));
  for (const id of wanted) for (const need of tasks.get(id)?.spec.needs ?? []) wanted.add(need);
  return all.filter(({ spec }) => !wanted.has(spec.id));
}
