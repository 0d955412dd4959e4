import { writeFileSync } from "node:fs";
import type { Config } from "../config/config";
import { EXIT } from "../errors";
import { Latch } from "../process/wait";
import type { TaskSpec } from "../session/events";
import { onHeartbeat } from "../session/heartbeat";
import { PRIVATE_FILE } from "../session/locations";
import type { Scope } from "../session/scope";
import type { Conversation } from "../session/state";
import type { StepResult } from "../session/step";
import { NO_USAGE } from "../session/usage";
import { findVendor } from "../vendors/registry";
import type { AgentFailure, Vendor } from "../vendors/vendor";
import { AgentStream } from "./agent-stream";
import { type Attempt, fileOf, runAttemptStep, workScope } from "./attempt";
import { brief } from "./briefing";
import { lastLine, NULL_DEVICE, readTail, sizeOf, stderrLogOf } from "./logs";
import { COMPLETED, judgeStep, type Verdict } from "./verdict";
import type { Work, Worker } from "./worker";

/** Claude Code stays alive after its result for as long as a background task runs. */
const EXIT_PATIENCE_MS = 2000;
const STDERR_TAIL_BYTES = 4096;
const MAX_MESSAGE_LENGTH = 300;
const THROTTLED: AgentFailure = { kind: "rate-limit", message: "it keeps being rate-limited" };

/** Does a task's work with an agent CLI, and moves on to the next vendor when one cannot serve. */
export class AgentWorker implements Worker {
  answer?: string;
  #vendor: Vendor;
  readonly #fallbacks: Vendor[];
  #conversation?: Conversation;

  constructor({ vendors: names = [] }: TaskSpec, { vendorCommands }: Config, conversation?: Conversation) {
    this.#conversation = conversation && names.includes(conversation.vendor) ? conversation : undefined;
    const first = this.#conversation?.vendor ?? names[0] ?? "";
    this.#vendor = findVendor(first, vendorCommands);
    this.#fallbacks = names.filter((name) => name !== first).map((name) => findVendor(name, vendorCommands));
  }

  async work(attempt: Attempt, lastFailure?: Verdict): Promise<Work> {
    const continued = this.#conversation;
    this.#conversation = undefined;
    const log = fileOf(attempt, "agent.log");
    const { result, stream } = await this.#run(attempt, log, continued, lastFailure);
    this.#keepAnswer(attempt, log, stream);

    const verdict = judgeStep(result, "the agent", stderrLogOf(log));
    if (result.stop) {
      // The cap may be this vendor's alone.
      return { ...verdict, startsOver: !result.started && result.stop.reason === "quota" && this.#fallBack() };
    }
    const failure = this.#findFailure(result, stream, log);
    if (!failure && verdict.outcome === "completed") return this.#judgeDenials(stream);

    const message = (failure?.message ?? lastLine(readTail(verdict.log, STDERR_TAIL_BYTES))).slice(
      0,
      MAX_MESSAGE_LENGTH,
    );
    const cause = failure ? `${this.#vendor.name} failed` : verdict.reason;
    const isUnavailable = failure !== undefined && failure.kind !== "other";
    // The vendor may never have saved a conversation that was killed early.
    const lostConversation = continued !== undefined && result.started && !isUnavailable && !stream?.wasActive;
    return {
      outcome: "failed",
      exitCode: verdict.exitCode || EXIT.failed,
      reason: message ? `${cause}: ${message}` : cause,
      retriable: result.started && result.survivors.length === 0 && failure?.kind !== "auth",
      log: stderrLogOf(log),
      startsOver: result.survivors.length === 0 && (lostConversation || (isUnavailable && this.#fallBack())),
    };
  }

  async #run(
    attempt: Attempt,
    log: string,
    continued: Conversation | undefined,
    lastFailure: Verdict | undefined,
  ): Promise<{ result: StepResult; stream?: AgentStream }> {
    const { session, spec } = attempt;
    const vendor = this.#vendor;
    const scope = workScope(attempt);
    const situation = { now: session.now(), deadline: scope.deadline, continues: continued !== undefined, lastFailure };
    const prompt = brief(spec.prompt ?? "", situation);
    const { argv, env, promptInArguments } = vendor.launch({
      prompt,
      permissions: spec.permissions ?? "workspace",
      model: vendor.name === spec.vendors?.[0] ? spec.model : undefined,
      conversation: continued?.id,
      env: { ...session.parts.environment.variables, ...spec.env },
    });
    // A file, not a pipe: it takes any size, and does not mind an agent that never reads it.
    const promptFile = fileOf(attempt, "prompt.md");
    session.restoreFolder();
    writeFileSync(promptFile, prompt, { mode: PRIVATE_FILE });

    const earlier = continued?.charged ?? NO_USAGE;
    const read = vendor.createReader?.(earlier);
    const stream = read && new AgentStream({ session, task: spec.id, vendor: vendor.name, log, read, earlier });
    const done = new Latch();
    const stopFollowing = this.#follow(attempt, scope, stream, done);
    const stdio = { stdin: promptInArguments ? NULL_DEVICE : promptFile, stdout: log, stderr: stderrLogOf(log) };
    const plan = { kind: "agent", vendor: vendor.name, command: argv, env, stdio, done: done.opened } as const;
    const result = await runAttemptStep(attempt, plan, scope).finally(stopFollowing);
    await stream?.finish();
    return { result, stream };
  }

  #follow({ session }: Attempt, scope: Scope, stream: AgentStream | undefined, done: Latch): () => void {
    let endedAt: number | undefined;
    const react = (): void => {
      if (stream?.ended) endedAt ??= session.now();
      const cap = endedAt === undefined ? session.capToInterrupt(this.#vendor.name) : undefined;
      if (cap) scope.end(cap);
      const isHopeless = stream?.ended?.failure?.kind === "auth" || (stream?.isThrottled && this.#fallbacks.length > 0);
      if (isHopeless || session.now() - (endedAt ?? Infinity) >= EXIT_PATIENCE_MS) done.open();
    };
    return onHeartbeat(() => {
      // An unreadable log shows when the stream is finished.
      stream?.catchUp().catch(() => {});
      react();
    });
  }

  #findFailure(result: StepResult, stream: AgentStream | undefined, log: string): AgentFailure | undefined {
    if (result.overstayed) return stream?.ended ? stream.ended.failure : THROTTLED;
    const streamed = stream?.ended?.failure;
    if (result.exitCode === 0 || !result.started || (streamed && streamed.kind !== "other")) return streamed;
    return this.#vendor.explainExit?.(result.exitCode, readTail(stderrLogOf(log), STDERR_TAIL_BYTES)) ?? streamed;
  }

  #judgeDenials(stream: AgentStream | undefined): Verdict {
    if (!stream?.deniedTools.size) return COMPLETED;
    const reason = `its calls to ${[...stream.deniedTools].join(", ")} were denied; ${this.#vendor.allowHint}`;
    return { outcome: "partial", exitCode: EXIT.failed, reason };
  }

  #keepAnswer(attempt: Attempt, log: string, stream: AgentStream | undefined): void {
    if (!stream && sizeOf(log) > 0) this.answer = log;
    if (stream?.answer === undefined) return;
    this.answer = fileOf(attempt, "answer.md");
    attempt.session.restoreFolder();
    writeFileSync(this.answer, stream.answer, { mode: PRIVATE_FILE });
  }

  #fallBack(): boolean {
    const next = this.#fallbacks.shift();
    if (next) this.#vendor = next;
    return next !== undefined;
  }
}
