import { resolve } from "node:path";
import { formatDuration } from "../../config/time";
import { EXIT } from "../../errors";
import type { Check } from "../../journal/task-spec";
import { describeCommand } from "../../process/program";
import type { Scope } from "../../session/scope";
import type { StepResult } from "../../session/step";
import { type Attempt, fileOf, runAttemptStep, unattended } from "./attempt";
import { COMPLETED, judgeStep, type Verdict } from "./verdict";

export interface CheckExecution {
  cwd: string;
  log: string;
  result: StepResult;
  verdict: Verdict;
}

export async function runCheck(attempt: Attempt, check: Check, logName: string): Promise<CheckExecution> {
  const cwd = resolve(attempt.cwd, check.cwd ?? "");
  const log = fileOf(attempt, logName);
  const step = { kind: "verify", command: check.command, cwd, stdio: unattended(log) } as const;
  const result = await runAttemptStep(attempt, step, checkScope(attempt));
  return { cwd, log, result, verdict: judgeCheck(check, result, log) };
}

function checkScope({ session, scope, spec: { verifyTimeoutMs } }: Attempt): Scope {
  if (verifyTimeoutMs === undefined) return scope.child();
  const [time, detail] = [
    session.clock.now() + verifyTimeoutMs,
    `the check's ${formatDuration(verifyTimeoutMs)} ran out`,
  ];
  return scope.child({ time: () => time, stop: { reason: "verify-timeout", detail } });
}

function judgeCheck({ command }: Check, result: StepResult, log: string): Verdict {
  const verdict = judgeStep(result, `the check \`${describeCommand(command)}\``, log);
  if (verdict.outcome === "completed") return verdict;
  if (verdict.outcome !== "failed") return { ...verdict, cause: "check" };
  // A check that is missing may be one that the next attempt is to write.
  const isMissing = result.exitCode === EXIT.notFound || result.exitCode === EXIT.cannotExecute;
  return { ...verdict, cause: "check", exitCode: EXIT.failed, next: isMissing ? "retry" : verdict.next };
}

/** In order, up to the first that fails. */
export async function runChecks(attempt: Attempt): Promise<Verdict> {
  for (const [index, check] of (attempt.spec.checks ?? []).entries()) {
    const { verdict } = await runCheck(attempt, check, index === 0 ? "verify.log" : `verify-${index + 1}.log`);
    if (verdict.outcome !== "completed") return verdict;
  }
  return COMPLETED;
}
