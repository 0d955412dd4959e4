import type { TaskRecord } from "../../journal/state";
import { variablesForSteps } from "../git/excludes";
import { GitFailure, gitFailureOf } from "../git/git";
import { withIdentity } from "../git/repository";
import { readConflicts } from "./conflicted-merge";
import type { WorkToMerge } from "./merging";
import { resolveConflict } from "./resolution";
import { inScratchCheckout, type ScratchRequest } from "./scratch";

const MERGE = ["-c", "rerere.enabled=false", "merge", "--no-ff", "--no-squash", "--commit", "--no-verify-signatures"];

export type AgentMerge = { commit: string } | { reason: string; log?: string };

/** Merges in a checkout of its own, so that an agent that fails leaves both the task's branch and the target alone. */
export function mergeWithAgent(
  into: Omit<ScratchRequest, "tasks">,
  task: TaskRecord,
  work: WorkToMerge,
): Promise<AgentMerge> {
  const { session } = into;
  const { scope } = session;
  return inScratchCheckout({ ...into, tasks: [task] }, async (folder) => {
    const { path: cwd, plain, supervised } = folder;
    const words = [...MERGE, "--message", work.subject, work.tip];
    const exit = await supervised.with((await withIdentity(plain)).variables).exit(words);
    if (exit.exitCode !== 0) {
      if ((await readConflicts(plain)).size === 0) return { reason: gitFailureOf(words, exit).message };
      const verdict = await resolveConflict({
        session,
        spec: task.spec,
        scope,
        cwd,
        variables: variablesForSteps(folder),
        branch: task.worktree?.branch ?? "",
      });
      if (scope.stop) throw new GitFailure(scope.stop.detail, scope.stop);
      if (verdict.outcome !== "completed") return { reason: verdict.reason, log: verdict.log };
    }
    return { commit: await plain.run(["rev-parse", "HEAD"]) };
  });
}
