// What an agent's run means. Its exit code alone does not say: a CLI may fail with 0, or succeed and never exit.
import { EXIT } from "../../errors";
import { lastLine, readTail, stderrLogOf } from "../../session/logs";
import type { StepResult } from "../../session/step";
import type { AgentFailure } from "../../vendors/interpreter";
import type { Vendor } from "../../vendors/vendor";
import { COMPLETED, judgeStep, type Verdict } from "../run/verdict";
import type { AgentStream } from "./agent-stream";

const STDERR_TAIL_BYTES = 4096;
const MAX_MESSAGE_LENGTH = 300;
const THROTTLED: AgentFailure = { kind: "rate-limit", message: "it keeps being rate-limited" };
const ARGUMENT_HINT = 'take "{prompt}" out of the vendor\'s command, and the prompt goes to stdin';

export interface AgentExecution {
  vendor: Vendor;
  log: string;
  result: StepResult;
  /** Absent for a vendor that prints plain text. */
  stream?: AgentStream;
}

export type AgentVerdict = Verdict & {
  /** The vendor cannot serve now, whatever the task. */
  isUnavailable?: boolean;
};

export function judgeAgent(run: AgentExecution): AgentVerdict {
  const { vendor, result } = run;
  const log = stderrLogOf(run.log);
  const verdict = judgeStep(result, "the agent", log);
  if (result.stop) return verdict;
  if (!result.started) return /too long/i.test(result.error ?? "") ? explained(verdict, ARGUMENT_HINT) : verdict;

  const stderr = result.exitCode === 0 ? "" : readTail(log, STDERR_TAIL_BYTES);
  const failure = findFailure(run, stderr);
  if (!failure) return verdict.outcome === "completed" ? judgeDenials(run) : explained(verdict, lastLine(stderr));
  return {
    outcome: "failed",
    exitCode: verdict.exitCode || EXIT.failed,
    reason: `${vendor.name} failed: ${failure.message.slice(0, MAX_MESSAGE_LENGTH)}`,
    cause: "fault",
    next: result.survivors.length === 0 && failure.kind !== "auth" ? "retry" : "give-up",
    isUnavailable: failure.kind !== "other",
    log,
  };
}

function findFailure({ vendor, result, stream }: AgentExecution, stderr: string): AgentFailure | undefined {
  const streamed = stream?.ended?.failure;
  if (result.overstayed) return stream?.ended ? streamed : THROTTLED;
  if (result.exitCode === 0 || (streamed && streamed.kind !== "other")) return streamed;
  return vendor.explainExit?.(result.exitCode, stderr) ?? streamed;
}

function judgeDenials({ vendor, stream }: AgentExecution): Verdict {
  if (!stream?.deniedTools.size) return COMPLETED;
  const reason = `its calls to ${[...stream.deniedTools].join(", ")} were denied; ${vendor.allowHint}`;
  return { outcome: "partial", exitCode: EXIT.failed, reason, cause: "denied", next: "give-up" };
}

function explained(verdict: Verdict, message: string): Verdict {
  return message ? { ...verdict, reason: `${verdict.reason}: ${message.slice(0, MAX_MESSAGE_LENGTH)}` } : verdict;
}
