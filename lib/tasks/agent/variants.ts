import type { TaskSpec } from "../../journal/task-spec";

/** The specs that will really be run: a task with candidates runs each of those in its own place. */
export function variantsOf(spec: TaskSpec): TaskSpec[] {
  return spec.candidates?.map((candidate) => ({ ...spec, ...candidate, candidates: undefined })) ?? [spec];
}
