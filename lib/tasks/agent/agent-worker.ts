import type { Config } from "../../config/config";
import type { TaskSpec } from "../../journal/records";
import type { Conversation } from "../../journal/state";
import type { Stop } from "../../journal/stops";
import { NO_USAGE } from "../../journal/usage";
import { Latch } from "../../process/wait";
import { onHeartbeat, Slackening } from "../../session/heartbeat";
import { NULL_DEVICE, sizeOf, stderrLogOf } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";
import { type Attempt, fileOf, runAttemptStep, workScope } from "../run/attempt";
import type { Failure } from "../run/verdict";
import type { Work, Worker } from "../run/worker";
import { AgentStream } from "./agent-stream";
import { type AgentExecution, judgeAgent } from "./agent-verdict";
import { brief } from "./briefing";

/** Claude Code stays alive after its result for as long as a background task runs. */
const EXIT_PATIENCE_MS = 2000;
const SLOWEST_LOOK_BEATS = 4;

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

  /** A cap may be one vendor's alone. */
  foreseeRefusal(session: Session): Stop | undefined {
    const cap = session.capToRefuse(this.#vendor.name);
    return cap && this.#fallBack() ? this.foreseeRefusal(session) : cap;
  }

  async work(attempt: Attempt, lastFailure?: Failure): Promise<Work> {
    const continued = this.#conversation;
    this.#conversation = undefined;
    const run = await this.#run(attempt, continued, lastFailure);
    this.#keepAnswer(attempt, run);

    const { started, stop, survivors } = run.result;
    const { isUnavailable, ...verdict } = judgeAgent(run);
    if (survivors.length > 0) return verdict;
    if (isUnavailable || (stop?.reason === "quota" && !started)) return { ...verdict, startsOver: this.#fallBack() };
    // The vendor may never have saved a conversation that was killed early.
    const failedAtOnce = verdict.outcome === "failed" && started && !stop && !run.stream?.wasActive;
    return { ...verdict, startsOver: continued !== undefined && failedAtOnce };
  }

  async #run(attempt: Attempt, continued: Conversation | undefined, lastFailure?: Failure): Promise<AgentExecution> {
    const log = fileOf(attempt, "agent.log");
    const { session, spec, files } = attempt;
    const vendor = this.#vendor;
    const scope = workScope(attempt);
    const facts = { now: session.now(), deadline: scope.deadline, continues: continued !== undefined, lastFailure };
    const prompt = brief(spec.prompt ?? "", facts);
    const inherited = { ...session.parts.environment.variables, ...spec.env };
    const { argv, env, promptInArguments } = vendor.launch({
      prompt,
      permissions: spec.permissions ?? "workspace",
      model: vendor.name === spec.vendors?.[0] ? spec.model : undefined,
      conversation: continued?.id,
      env: inherited,
    });
    // A file, not a pipe: it takes any size, and does not mind an agent that never reads it.
    const promptFile = fileOf(attempt, "prompt.md");
    files.create(promptFile, prompt);

    const earlier = continued?.charged ?? NO_USAGE;
    const read = vendor.createReader?.(earlier);
    const stream =
      read && new AgentStream({ session, files, task: spec.id, vendor, env: inherited, log, read, earlier });
    const done = new Latch();
    const stopFollowing = this.#follow(attempt, scope, stream, done);
    const stdio = { stdin: promptInArguments ? NULL_DEVICE : promptFile, stdout: log, stderr: stderrLogOf(log) };
    const step = { kind: "agent", vendor: vendor.name, command: argv, env, stdio, done: done.opened } as const;
    const result = await runAttemptStep(attempt, step, scope).finally(stopFollowing);
    await stream?.finish();
    return { vendor, log, result, stream };
  }

  #follow({ session }: Attempt, scope: Scope, stream: AgentStream | undefined, done: Latch): () => void {
    let endedAt: number | undefined;
    const react = (): void => {
      if (stream?.ended) endedAt ??= session.now();
      const cap = endedAt === undefined ? session.capToInterrupt(this.#vendor.name) : undefined;
      if (cap) scope.end(cap);
      const isHopeless = stream?.ended?.failure?.kind === "auth" || (stream?.isThrottled && this.#fallbacks.length > 0);
      if (!isHopeless && session.now() - (endedAt ?? Infinity) < EXIT_PATIENCE_MS) return;
      stream?.settle();
      done.open();
    };
    const looks = new Slackening(SLOWEST_LOOK_BEATS);
    return onHeartbeat(() => {
      if (!looks.isDue()) return;
      const readBefore = stream?.bytesRead;
      // An unreadable log shows when the stream is finished.
      stream?.catchUp().catch(() => {});
      if (stream?.bytesRead !== readBefore || stream?.ended || session.hasLiveCap) looks.reset();
      react();
    });
  }

  #keepAnswer(attempt: Attempt, { log, stream }: AgentExecution): void {
    if (!stream && sizeOf(log) > 0) this.answer = log;
    const [path, answer] = [fileOf(attempt, "answer.md"), stream?.answer];
    if (answer === undefined) return;
    attempt.files.create(path, answer);
    this.answer = path;
  }

  #fallBack(): boolean {
    const next = this.#fallbacks.shift();
    if (!next) return false;
    this.#vendor = next;
    this.#conversation = undefined;
    return true;
  }
}
