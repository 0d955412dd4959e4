import type { Conversation } from "../../journal/spend";
import type { Stop } from "../../journal/stops";
import type { TaskSpec } from "../../journal/task-spec";
import { NO_USAGE } from "../../journal/usage";
import { Latch } from "../../process/wait";
import { onHeartbeat } from "../../session/heartbeat";
import { createLogFile, NULL_DEVICE, sizeOf, stderrLogOf } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { Session } from "../../session/session";
import { findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";
import { type Attempt, fileOf, runAttemptStep, workScope } from "../run/attempt";
import type { Failure, Verdict } from "../run/verdict";
import type { Worker } from "../run/worker";
import { AgentStream } from "./agent-stream";
import { type AgentExecution, judgeAgent } from "./agent-verdict";
import { prepareLaunch } from "./launch";

/** Claude Code stays alive after its result for as long as a background task runs. */
const EXIT_PATIENCE_MS = 2000;

/** Does a task's work with an agent CLI, and moves on to the next vendor when one cannot serve. */
export class AgentWorker implements Worker {
  answer?: string;
  #vendor: Vendor;
  readonly #fallbacks: Vendor[];
  #conversation?: Conversation;

  constructor({ state, site }: Session, { id, vendors: names = [] }: TaskSpec) {
    const { conversation } = state.tasks.get(id) ?? {};
    const { vendorCommands } = site.config;
    this.#conversation = conversation && names.includes(conversation.vendor) ? conversation : undefined;
    const first = this.#conversation?.vendor ?? names[0] ?? "";
    this.#vendor = findVendor(first, vendorCommands);
    this.#fallbacks = names.filter((name) => name !== first).map((name) => findVendor(name, vendorCommands));
  }

  /** A cap may be one vendor's alone. */
  foreseeRefusal(session: Session): Stop | undefined {
    const cap = session.quotas.findRefusal(this.#vendor.name);
    return cap && this.#fallBack() ? this.foreseeRefusal(session) : cap;
  }

  async work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const continued = this.#conversation;
    this.#conversation = undefined;
    const run = await this.#run(attempt, continued, lastFailure);
    this.#keepAnswer(attempt, run);

    const { started, stop, survivors } = run.result;
    const { isUnavailable, ...verdict } = judgeAgent(run);
    if (survivors.length > 0 || verdict.outcome === "completed") return verdict;
    const cannotServe = isUnavailable || (stop?.reason === "quota" && !started);
    // The vendor may never have saved a conversation that was killed early.
    const failedAtOnce = verdict.outcome === "failed" && started && !stop && !run.stream?.wasActive;
    const startsOver = cannotServe ? this.#fallBack() : continued !== undefined && failedAtOnce;
    return startsOver ? { ...verdict, next: "start-over" } : verdict;
  }

  async #run(attempt: Attempt, continued: Conversation | undefined, lastFailure?: Failure): Promise<AgentExecution> {
    const log = fileOf(attempt, "agent.log");
    const { session, spec } = attempt;
    const vendor = this.#vendor;
    const scope = workScope(attempt);
    const inherited = { ...session.trees.environment.variables, ...spec.env };
    const launch = prepareLaunch({ attempt, scope, vendor, inherited, conversation: continued?.id, lastFailure });
    const { prompt, argv, env, promptInArguments } = launch;
    // A file, not a pipe: it takes any size, and does not mind an agent that never reads it.
    const promptFile = fileOf(attempt, "prompt.md");
    createLogFile(promptFile, prompt);

    const earlier = continued?.charged ?? NO_USAGE;
    const read = vendor.createReader?.(earlier);
    const stream = read && new AgentStream({ session, task: spec.id, vendor, env: inherited, log, read, earlier });
    const done = new Latch();
    const stopFollowing = this.#follow(attempt, scope, stream, done);
    const stdio = { stdin: promptInArguments ? NULL_DEVICE : promptFile, stdout: log, stderr: stderrLogOf(log) };
    const step = { kind: "agent", vendor: vendor.name, command: argv, env, stdio, done: done.opened } as const;
    const result = await runAttemptStep(attempt, step, scope).finally(stopFollowing);
    launch.finish();
    await stream?.finish();
    return { vendor, log, result, stream };
  }

  #follow({ session }: Attempt, scope: Scope, stream: AgentStream | undefined, done: Latch): () => void {
    let endedAt: number | undefined;
    const react = (): void => {
      if (stream?.ended) endedAt ??= session.clock.now();
      const cap = endedAt === undefined ? session.quotas.findInterruption(this.#vendor.name) : undefined;
      if (cap) scope.end(cap);
      const isHopeless = stream?.ended?.failure?.kind === "auth" || (stream?.isThrottled && this.#fallbacks.length > 0);
      if (!isHopeless && session.clock.now() - (endedAt ?? Infinity) < EXIT_PATIENCE_MS) return;
      stream?.settle();
      done.open();
    };
    return onHeartbeat(() => {
      // An unreadable log shows when the stream is finished.
      stream?.catchUp().catch(() => {});
      react();
    });
  }

  #keepAnswer(attempt: Attempt, { log, stream }: AgentExecution): void {
    if (!stream && sizeOf(log) > 0) this.answer = log;
    const [path, answer] = [fileOf(attempt, "answer.md"), stream?.answer];
    if (answer === undefined) return;
    createLogFile(path, answer);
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
