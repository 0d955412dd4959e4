import type { Conversation } from "../../journal/spend";
import { NO_USAGE } from "../../journal/usage";
import { createLogFile, NULL_DEVICE, stderrLogOf } from "../../session/logs";
import type { StepResult } from "../../session/step";
import type { Vendor } from "../../vendors/vendor";
import { type Attempt, fileOf, runAttemptStep, workScope } from "../run/attempt";
import type { Failure } from "../run/verdict";
import { AgentStream, tapFileOf } from "./agent-stream";
import { AgentWatch } from "./agent-watch";
import { prepareAgent } from "./launch";
import { adviseOnPrices } from "./pricing";
import type { Progress } from "./progress";
import { RunAccount } from "./run-account";
import { enforceShare } from "./usage-limits";

export interface AgentRunRequest {
  attempt: Attempt;
  vendor: Vendor;
  continued?: Conversation;
  lastFailure?: Failure;
  /** What another vendor has left half done. */
  handover?: string;
  hasFreeFallback(): boolean;
}

/** One start of an agent's CLI, once its tree is gone. */
export interface AgentRun {
  vendor: Vendor;
  log: string;
  result: StepResult;
  progress: Progress;
  conversation?: Conversation;
}

export async function runAgent(request: AgentRunRequest): Promise<AgentRun> {
  const { attempt, vendor, continued, lastFailure, handover, hasFreeFallback } = request;
  const { session, spec, cwd } = attempt;
  // The briefing and the names of the files come from records that may still be waiting to be written.
  await session.ledger.flush();
  const [log, promptFile] = filesOfRun(attempt);
  const scope = workScope(attempt);
  const inherited = { ...session.trees.environment.variables, ...spec.env };
  if (vendor.trySandbox && (spec.permissions ?? "workspace") === "workspace")
    await scope.until(vendor.trySandbox(inherited));
  const launch = prepareAgent({
    attempt,
    scope,
    vendor,
    inherited,
    conversation: continued?.id,
    lastFailure,
    handover,
  });
  // A file, not a pipe: it takes any size, and does not mind an agent that never reads it.
  createLogFile(promptFile, launch.prompt);
  const env = { ...launch.env, ...vendor.tap?.install(tapFileOf(log), { ...inherited, ...launch.env }) };

  const account = new RunAccount({ session, spec, vendor, earlier: continued?.charged ?? NO_USAGE });
  // Loading takes as long as several quick replies do.
  if (vendor.createReader && session.quotas.lowest("costUsd") !== undefined) await account.loadPrices();
  const since = continued ? Date.now() : 0;
  const stream = new AgentStream({ vendor, log, account, cwd, env: { ...inherited, ...env }, since });
  if (continued) await stream.passOverEarlierRuns(continued.id);
  const watch = new AgentWatch({ session, scope, vendor, stream, account, hasFreeFallback });
  const step = {
    kind: "agent",
    vendor: vendor.name,
    command: launch.argv,
    env,
    stdio: { stdin: launch.promptInArguments ? NULL_DEVICE : promptFile, stdout: log, stderr: stderrLogOf(log) },
    done: watch.done.opened,
    isBusy: () => stream.progress.isBusy,
    catchUp: () => stream.catchUpAfresh(),
    forfeitsGrace: () => watch.spendsOnPastCap,
  } as const;
  const result = await runAttemptStep(attempt, step, scope).finally(() => {
    watch.close();
    launch.finish();
  });
  await stream.finish(result.stop ? scope : attempt.scope);

  const { progress } = stream;
  account.recordUnpriced();
  await session.ledger.flush();
  enforceShare(session, vendor.name, progress.windows);
  if (result.started) for (const gap of findGaps(request, stream, account)) account.noteUncounted(gap);
  const id = progress.conversation;
  const conversation =
    id === undefined ? continued : { vendor: vendor.name, id, charged: account.chargedToConversation };
  return { vendor, log, result, progress, conversation };
}

/** After a usage limit, one attempt starts its agent again. Each start has its own log and prompt. */
function filesOfRun(attempt: Attempt): [log: string, prompt: string] {
  const { session, spec, number } = attempt;
  const trees = session.state.tasks.get(spec.id)?.trees ?? [];
  const earlier = trees.filter(({ start }) => start.step === "agent" && start.attempt === number).length;
  const suffix = earlier === 0 ? "" : `-${earlier + 1}`;
  return [fileOf(attempt, `agent${suffix}.log`), fileOf(attempt, `prompt${suffix}.md`)];
}

/** What the run's usage is known to leave out. */
function findGaps(
  { attempt, vendor }: AgentRunRequest,
  stream: AgentStream,
  { unpricedModels, isSummedUp }: RunAccount,
): string[] {
  if (!vendor.createReader) {
    return attempt.session.quotas.capsUsage ? [`all that ${vendor.name} used, since it reports no usage`] : [];
  }
  const { ending, steps } = stream.progress;
  const wasCutShort = ending === undefined && steps.length > 0;
  return [
    unpricedModels.length > 0 && `the cost of ${unpricedModels.join(", ")}; ${adviseOnPrices(unpricedModels)}`,
    wasCutShort && stream.lacksTranscript && `what only ${vendor.name}'s own records show, since they were not found`,
    wasCutShort && !isSummedUp && vendor.uncountedOnStop,
  ].filter((gap) => typeof gap === "string");
}
