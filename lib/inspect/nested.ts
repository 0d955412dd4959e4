// The work of commands that a session's own tasks started.
import { basename } from "node:path";
import { errorCode, errorMessage } from "../errors";
import type { SessionState, TaskRecord } from "../journal/state";
import { notedChildren } from "../journal/store/child-notes";
import { mainTasks, subtasksOf } from "../journal/subtasks";
import { type SessionView, viewSession } from "../session/view";

export interface Nested<Task> {
  sessionId: string;
  folder: string;
  /** The task in which the nested command ran, if that is known. */
  within: string | null;
  tasks: Task[];
  /** Why the session could not be read. */
  error: string | null;
}

type Describe<Task> = (view: SessionView, task: TaskRecord) => Task;

/** What was started from within these tasks, at any depth: in this session, and in the sessions below it. */
export function nestedWork<Task>(view: SessionView, taskIds: string[], describe: Describe<Task>): Nested<Task>[] {
  const { state, folder } = view;
  const joined: Nested<Task>[] = [];
  const asked = taskIds.flatMap((id) => state.tasks.get(id) ?? []);
  const covered = new Set([...taskIds, ...asked.flatMap((task) => subtasksOf(state, task).map(({ spec }) => spec.id))]);
  const byEnclosing = groupByEnclosingTask(state);
  // The loop also visits what it adds, which reaches commands that are nested in nested ones.
  for (const within of covered) {
    const records = (byEnclosing.get(within) ?? []).filter(({ spec }) => !covered.has(spec.id));
    for (const { spec } of records) covered.add(spec.id);
    const tasks = records.map((task) => describe(view, task));
    if (tasks.length > 0) joined.push({ sessionId: basename(folder), folder, within, tasks, error: null });
  }
  const children = [...childrenOf(state)].flatMap(([child, trees]) => readChild(child, trees, state, describe));
  return [...joined, ...children.filter(({ within }) => within === null || covered.has(within))];
}

function groupByEnclosingTask(state: SessionState): Map<string, TaskRecord[]> {
  const { owners, trees } = state;
  const groups = new Map<string, TaskRecord[]>();
  for (const task of mainTasks(state)) {
    const enclosing = trees.get(owners.get(task.owner ?? "")?.join.within ?? "")?.start.task;
    if (enclosing === undefined) continue;
    const group = groups.get(enclosing) ?? [];
    group.push(task);
    groups.set(enclosing, group);
  }
  return groups;
}

/** Their folders, each with the trees around its command. */
function childrenOf({ children = new Map(), header }: SessionState): Map<string, string[]> {
  const noted = header ? notedChildren(header.uid) : [];
  return new Map([...noted.map((folder): [string, string[]] => [folder, []]), ...children]);
}

function readChild<Task>(
  folder: string,
  around: string[],
  { trees }: SessionState,
  describe: Describe<Task>,
): Nested<Task>[] {
  const placed = (markers: (string | undefined)[]): Omit<Nested<Task>, "tasks" | "error"> => {
    const within = markers.map((marker) => trees.get(marker ?? "")?.start.task).findLast(Boolean) ?? null;
    return { sessionId: basename(folder), folder, within };
  };
  try {
    const view = viewSession(folder);
    const [opener] = view.state.owners.values();
    const tasks = mainTasks(view.state).map((task) => describe(view, task));
    return [{ ...placed([opener?.join.within, ...around]), tasks, error: null }];
  } catch (error) {
    const wasPruned = errorCode(error) === "ENOENT";
    return wasPruned ? [] : [{ ...placed(around), tasks: [], error: errorMessage(error) }];
  }
}
