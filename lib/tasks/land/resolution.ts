import { resolverId } from "../../journal/subtasks";
import type { TaskSpec } from "../../journal/task-spec";
import { AgentWorker } from "../agent/agent-worker";
import { readable } from "../git/paths";
import { supervisedGit } from "../git/supervised-git";
import type { Conflict } from "../git/worktree";
import { chooseVendors } from "../input/vendor-choice";
import { LocalPerformer } from "../run/performer";
import { WorkspaceSetups } from "../run/setup";
import { assignSubtasks } from "../run/subtasks";
import { runTask } from "../run/task-run";
import type { Verdict } from "../run/verdict";
import { ConflictedMerge, readConflicts } from "./conflicted-merge";

const MAX_NAMED_PATHS = 200;

/** Gives a conflict to an agent, as a subtask. If that completes, the merge has been committed. */
export async function resolveConflict(conflict: Conflict): Promise<Verdict> {
  const { session, scope, cwd } = conflict;
  const conflicts = await readConflicts(supervisedGit({ session, scope }, cwd));
  const spec = resolverSpec(conflict, [...conflicts.keys()].map(readable));
  await assignSubtasks(session, [spec]);
  const verdict = await runTask(
    {
      session,
      scope,
      createWorkplace: (_spec, ownScope) =>
        new ConflictedMerge(supervisedGit({ session, scope: ownScope, task: spec.id }, cwd), conflict.variables),
      createPerformer: (_spec, workplace) => {
        const worker = new AgentWorker(session, spec);
        return new LocalPerformer({ session, spec, workplace, worker, setups: new WorkspaceSetups() });
      },
    },
    spec,
  );
  await session.ledger.flush();
  if (verdict.outcome === "completed") return verdict;
  return { ...verdict, reason: `the agent did not resolve the conflict: ${verdict.reason}` };
}

/** Setup and checks are left to the caller, which runs them on the result. A plain command has no vendor to lend. */
function resolverSpec({ session, spec, cwd, branch }: Conflict, paths: string[]): TaskSpec {
  const { agent, model, permissions, args, allow, network, env, idleMs, attemptTimeoutMs, maxMemoryMb, maxLogMb } =
    spec;
  const [rival] = spec.candidates ?? [];
  return {
    ...{ agent, permissions, args, allow, network, env, idleMs, attemptTimeoutMs, maxMemoryMb, maxLogMb },
    ...(rival ?? (spec.vendors ? { vendors: spec.vendors, model } : chooseVendors({ agent }, session.site.config))),
    id: resolverId(spec.id),
    subtaskOf: spec.id,
    workspace: cwd,
    prompt: writePrompt(spec, branch, paths),
  };
}

function writePrompt({ id, prompt }: TaskSpec, branch: string, paths: string[]): string {
  const named = paths.slice(0, MAX_NAMED_PATHS).map((path) => `- ${path}`);
  const more = paths.length > named.length ? ["- and more, which `git status` lists"] : [];
  return [
    `Merging the git branch ${branch} into this checkout has stopped at conflicts in these files:`,
    [...named, ...more].join("\n"),
    "Resolve the conflicts, so that what each side meant to do still holds, and remove every conflict marker. " +
      "Change nothing else. Do not abort the merge; it is committed for you. " +
      "To keep a file that has no markers just as it is, write it again or run `git add` on it.",
    ...(prompt === undefined ? [] : [`For background only, the merge is for task ${id}, which reads:\n${prompt}`]),
  ].join("\n\n");
}
