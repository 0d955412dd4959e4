// What an agent's run means. Its exit code alone does not say: a CLI may fail with 0, or succeed and never exit.
import { EXIT } from "../../errors";
import { lastLine, readTail, stderrLogOf } from "../../session/logs";
import type { AgentFailure, FailureKind } from "../../vendors/interpreter";
import { COMPLETED, judgeStep, type Setback, type Verdict } from "../run/verdict";
import type { AgentRun } from "./agent-run";

const STDERR_TAIL_BYTES = 4096;
const MAX_MESSAGE_LENGTH = 300;
const NO_ENDING: AgentFailure = { kind: "other", message: "it exited without saying that its turn had ended" };
const ARGUMENT_HINT = 'take "{prompt}" out of the vendor\'s command, and the prompt goes to stdin';
const PASSES = "this usually passes: resume later, or give --retries or --fallback-vendors";

const MEANINGS: Record<FailureKind, Pick<Setback, "cause" | "next"> & { advice?: string }> = {
  auth: { cause: "fault", next: "give-up", advice: "sign in again, or check the API key" },
  account: {
    cause: "fault",
    next: "give-up",
    advice: "check the account's billing and plan, or give --fallback-vendors",
  },
  "usage-limit": { cause: "fault", next: "give-up" },
  "rate-limit": { cause: "fault", next: "retry", advice: PASSES },
  outage: { cause: "fault", next: "retry", advice: PASSES },
  context: { cause: "unfinished", next: "retry", advice: "shorten the prompt, or split the task" },
  refusal: { cause: "unfinished", next: "retry", advice: "reword the task, or try another model" },
  other: { cause: "unfinished", next: "retry" },
};

export interface Judgement {
  verdict: Verdict;
  /** What the vendor said went wrong, if that is why the run failed. */
  failure?: AgentFailure;
}

export function judgeAgent(run: AgentRun): Judgement {
  const { vendor, result, progress } = run;
  const log = stderrLogOf(run.log);
  // A cap that the last reply has reached comes too late to cut anything short.
  const isStopTooLate =
    (result.stop?.reason === "quota" || result.stop?.reason === "usage-limit") && progress.isFinished;
  if (isStopTooLate) return { verdict: judgeEndedTurn(run) };
  const verdict = judgeStep(result, "the agent", log);
  if (result.stop) return { verdict: withRemarks(verdict, run) };
  if (!result.started)
    return { verdict: /too long/i.test(result.error ?? "") ? explained(verdict, ARGUMENT_HINT) : verdict };

  const stderr = result.exitCode === 0 ? "" : readTail(log, STDERR_TAIL_BYTES);
  const failure = findFailure(run, stderr);
  if (!failure)
    return { verdict: verdict.outcome === "completed" ? judgeEndedTurn(run) : explained(verdict, lastLine(stderr)) };
  const { cause, next, advice } = MEANINGS[failure.kind];
  const reason = `${vendor.name} failed: ${failure.message.slice(0, MAX_MESSAGE_LENGTH)}${advice ? ` (${advice})` : ""}`;
  const setback = { outcome: "failed", exitCode: verdict.exitCode || EXIT.failed, reason, cause, log } as const;
  return { verdict: withRemarks({ ...setback, next: result.survivors.length > 0 ? "give-up" : next }, run), failure };
}

function findFailure({ vendor, result, progress }: AgentRun, stderr: string): AgentFailure | undefined {
  const { ending, hopeless, struggle, lastError } = progress;
  const streamed = ending?.failure ?? hopeless;
  if (result.overstayed) return ending ? streamed : (streamed ?? struggle ?? NO_ENDING);
  if (result.exitCode === 0) return streamed ?? (vendor.createReader && !ending ? NO_ENDING : undefined);
  if (streamed && streamed.kind !== "other") return streamed;
  return vendor.explainExit?.(result.exitCode, stderr) ?? streamed ?? (ending ? undefined : (struggle ?? lastError));
}

/** The agent has ended its turn itself. It may not have got to do, or to see, all that it meant to. */
function judgeEndedTurn(run: AgentRun): Verdict {
  const { background, deniedTools, isWaking } = run.progress;
  const reason = remarksOn(run).join("; ");
  const partial = { outcome: "partial", exitCode: EXIT.failed, reason, next: "give-up" } as const;
  if (run.result.overstayed && isWaking) {
    return { ...partial, cause: "unfinished", reason: "its background work ended, but it did not go on from there" };
  }
  if (background.some(({ isEndless }) => !isEndless)) return { ...partial, cause: "unfinished" };
  if (deniedTools.size > 0) return { ...partial, cause: "denied" };
  return reason ? { ...COMPLETED, reason } : COMPLETED;
}

function withRemarks(verdict: Verdict, run: AgentRun): Verdict {
  return { ...verdict, reason: [verdict.reason, ...remarksOn(run)].join("; ") };
}

function remarksOn({ vendor, progress: { background, deniedTools } }: AgentRun): string[] {
  const jobs = background.map(({ description }) => description.slice(0, MAX_MESSAGE_LENGTH)).join(", ");
  return [
    jobs && `stopped its background work, which had not ended: ${jobs}`,
    deniedTools.size > 0 ? `its calls to ${[...deniedTools].join(", ")} were denied; ${vendor.allowHint}` : "",
  ].filter(Boolean);
}

function explained(verdict: Verdict, message: string): Verdict {
  return message ? { ...verdict, reason: `${verdict.reason}: ${message.slice(0, MAX_MESSAGE_LENGTH)}` } : verdict;
}
