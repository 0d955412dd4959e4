import { resolve } from "node:path";
import { EXIT } from "../../errors";
import type { Check } from "../../journal/records";
import { describeCommand } from "../../process/program";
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
  const result = await runAttemptStep(attempt, { kind: "verify", command: check.command, cwd, stdio: unattended(log) });
  const verdict = { ...judgeStep(result, `the check \`${describeCommand(check.command)}\``, log), isFromCheck: true };
  if (verdict.outcome !== "failed") return { cwd, log, result, verdict };
  // A check that is missing may be one that the next attempt is to write.
  const retriable = verdict.retriable || result.exitCode === EXIT.notFound || result.exitCode === EXIT.cannotExecute;
  return { cwd, log, result, verdict: { ...verdict, exitCode: EXIT.failed, retriable, isOwnFailure: false } };
}

/** In order, up to the first that fails. */
export async function runChecks(attempt: Attempt): Promise<Verdict> {
  for (const [index, check] of (attempt.spec.checks ?? []).entries()) {
    const { verdict } = await runCheck(attempt, check, index === 0 ? "verify.log" : `verify-${index + 1}.log`);
    if (verdict.outcome !== "completed") return verdict;
  }
  return COMPLETED;
}
