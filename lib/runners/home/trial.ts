import { OmaError } from "../../errors";
import type { Check } from "../../journal/task-spec";
import type { Worktree } from "../../journal/worktrees";
import type { Attempt } from "../../tasks/run/attempt";
import type { Verdict } from "../../tasks/run/verdict";
import { RemotePerformer } from "./performer";
import { Runner } from "./runner";

/** Runs a task's setup and one check on its runner, on merged work. Throws if the runner fails, which is no verdict. */
export async function checkOnRunner(attempt: Attempt, check: Check, trial: Worktree): Promise<Verdict> {
  const { id, workspace, runner = "", setup, env, verifyTimeoutMs, maxMemoryMb, maxLogMb } = attempt.spec;
  const limits = { verifyTimeoutMs, maxMemoryMb, maxLogMb };
  const ownEnv = { OMA_TASK_ID: attempt.variables?.OMA_TASK_ID ?? id, ...env };
  const spec = { id, workspace, runner, setup, env: ownEnv, ...limits, run: ["true"], checks: [check] };
  const performer = new RemotePerformer(new Runner(attempt.session, runner), spec, trial);
  const verdict = await performer.perform({ ...attempt, spec });
  await performer.finish();
  if (verdict.outcome !== "completed" && verdict.cause === "fault") throw new OmaError(verdict.reason);
  return verdict;
}
