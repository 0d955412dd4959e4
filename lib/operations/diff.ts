import type { CallSite } from "../config/call-site";
import { didYouMean } from "../config/spelling";
import { EXIT, errorMessage, OmaError } from "../errors";
import { goesBy } from "../inspect/status";
import type { TaskRecord } from "../journal/state";
import { describeCopy, provenanceOf } from "../journal/store/deed";
import { findSessionFolder } from "../journal/store/locations";
import { startOf } from "../journal/worktrees";
import { type TaskState, viewSession } from "../session/view";
import { type DiffFormat, diffWork } from "../tasks/git/diff";

export interface DiffRequest {
  sessionId: string;
  task?: string;
  format: DiffFormat;
}

export interface TaskDiff {
  id: string;
  state: TaskState;
  branch: string;
  /** The commit to which the patch applies. */
  base: string;
  patch: Buffer;
  /** Why the work could not be read. The patch is then empty. */
  error?: string;
}

/** The work of a session's isolated tasks, finished or not. */
export async function diff(site: CallSite, request: DiffRequest): Promise<{ tasks: TaskDiff[]; exitCode: number }> {
  const folder = findSessionFolder(site, request.sessionId);
  const { copiedFrom } = provenanceOf(folder);
  if (copiedFrom) throw new OmaError(describeCopy(folder, copiedFrom));
  const view = viewSession(folder);
  const tasks: TaskDiff[] = [];
  for (const task of chooseTasks([...view.state.tasks.values()], request)) {
    const { worktree, spec } = task;
    if (!worktree) continue;
    const state = view.stateOf(task);
    const heading = { id: spec.id, state, branch: worktree.branch, base: startOf(worktree) };
    const options = { isCompleted: state === "completed", format: request.format };
    try {
      tasks.push({ ...heading, patch: await diffWork(site.variables, worktree, options) });
    } catch (error) {
      tasks.push({ ...heading, patch: Buffer.alloc(0), error: errorMessage(error) });
    }
  }
  return { tasks, exitCode: tasks.some(({ error }) => error) ? EXIT.error : EXIT.ok };
}

function chooseTasks(all: TaskRecord[], { sessionId, task: name }: DiffRequest): TaskRecord[] {
  // The work of a winning candidate is its task's too, and is shown once.
  const winners = new Set(all.map(({ won }) => won?.winner));
  if (name === undefined) return all.filter(({ spec }) => !winners.has(spec.id));
  const exact = all.filter(({ spec }) => spec.id === name);
  const chosen = exact.length > 0 ? exact : all.filter(({ spec }) => goesBy(name, spec));
  if (chosen.length === 0) {
    const hint =
      didYouMean(
        name,
        all.map(({ spec }) => spec.id),
      ) || `; "oma agent status ${sessionId}" lists them`;
    throw new OmaError(`no task "${name}" in session ${sessionId}${hint}`);
  }
  if (chosen.some(({ spec }) => spec.isolated)) return chosen;
  throw new OmaError(
    `task ${name} has no worktree; its work is in ${chosen[0]?.spec.workspace}, where "git diff" shows it`,
  );
}
