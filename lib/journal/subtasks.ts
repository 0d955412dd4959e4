// A subtask is a task that oma makes up in order to serve another: a candidate, or the agent that resolves a conflict.
import type { SessionState, TaskRecord } from "./state";

export function candidateId(task: string, index: number): string {
  return `${task}.candidate-${index + 1}`;
}

export function resolverId(task: string): string {
  return `${task}.conflict`;
}

/** Of all the task's races. */
export function candidatesOf({ tasks }: SessionState, task: string): TaskRecord[] {
  const found: TaskRecord[] = [];
  for (let next = tasks.get(candidateId(task, 0)); next; next = tasks.get(candidateId(task, found.length))) {
    found.push(next);
  }
  return found;
}

export function subtasksOf(state: SessionState, { spec: { id } }: TaskRecord): TaskRecord[] {
  const named = candidatesOf(state, id).concat(state.tasks.get(resolverId(id)) ?? []);
  return named.filter(({ spec }) => spec.subtaskOf === id);
}

/** The tasks that stand by themselves. A subtask does only if the task that it served is in another session. */
export function mainTasks({ tasks }: SessionState): TaskRecord[] {
  return [...tasks.values()].filter(({ spec }) => spec.subtaskOf === undefined || !tasks.has(spec.subtaskOf));
}
