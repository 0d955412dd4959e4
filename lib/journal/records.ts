// The journal's lines. docs/state.md describes them. Times are epoch milliseconds.
import * as v from "valibot";
import { PERMISSIONS } from "../config/permissions";

const text = v.string();
const number = v.number();
/** What a Date can hold. */
const time = v.pipe(number, v.minValue(-8e15), v.maxValue(8e15));
const texts = v.array(text);
const command = v.union([text, texts]);
const maybe = v.optional;

const identity = v.object({ pid: number, start: v.pipe(text, v.regex(/^\d{1,19}$/)) });
const processes = v.array(v.object({ ...identity.entries, command: text }));
const deadline = v.object({ time, source: text });
const usage = v.object({ tokens: number, costUsd: number });
const step = v.picklist(["git", "setup", "agent", "command", "verify"]);

const stopReason = v.picklist([
  "timeout",
  "cancelled",
  "quota",
  "interrupted",
  "task-timeout",
  "reserve",
  "idle",
  "memory",
  "fail-fast",
  "error",
]);

const outcome = v.picklist([
  "completed",
  "partial",
  "blocked",
  "failed",
  "timeout",
  "cancelled",
  "interrupted",
  "quota",
]);

const check = v.object({ id: maybe(text), command, cwd: maybe(text) });

const taskSpec = v.object({
  id: text,
  agent: maybe(text),
  prompt: maybe(text),
  run: maybe(command),
  workspace: text,
  /** The first is tried first, and the rest are its fallbacks. */
  vendors: maybe(texts),
  model: maybe(text),
  permissions: maybe(v.picklist(PERMISSIONS)),
  isolated: maybe(v.boolean()),
  setup: maybe(command),
  checks: maybe(v.array(check)),
  needs: maybe(texts),
  env: maybe(v.record(text, text)),
  retries: maybe(number),
  backoffMs: maybe(number),
  timeoutMs: maybe(number),
  idleMs: maybe(number),
  reserveMs: maybe(number),
  maxMemoryMb: maybe(number),
  /** Resume does not run it again. */
  manual: maybe(v.boolean()),
  /** It had attempts in the session from which it was carried over. */
  triedBefore: maybe(v.boolean()),
});

const jobSettings = v.object({ setup: maybe(command), concurrency: maybe(number), failFast: maybe(v.boolean()) });
const worktree = v.object({ path: text, branch: text, repository: text, base: text });

const checkResult = v.object({
  checkId: v.nullable(text),
  command: texts,
  cwd: text,
  startedAt: number,
  finishedAt: number,
  exitCode: number,
});

const quotaCap = v.object({
  spawnCount: maybe(number),
  tokens: maybe(number),
  costUsd: maybe(number),
  perVendor: maybe(v.record(text, number)),
  interrupt: maybe(v.boolean()),
});

type EventSchema<Type extends string, Entries extends v.ObjectEntries> = v.ObjectSchema<
  { type: v.LiteralSchema<Type, undefined>; at: typeof time } & Entries,
  undefined
>;

function event<Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
): EventSchema<Type, Entries> {
  return v.object({ type: v.literal(type), at: time, ...entries });
}

const SCHEMAS = {
  session: event("session", {
    version: number,
    id: text,
    uid: text,
    root: text,
    deadline: maybe(deadline),
    parent: maybe(text),
  }),
  deadline: event("deadline", { deadline }),
  quota: event("quota", { cap: quotaCap }),
  stop: event("stop", { reason: v.picklist(["timeout", "cancelled"]) }),
  moved: event("moved", { to: text }),

  join: event("join", {
    owner: text,
    process: identity,
    host: v.object({ name: text, boot: text, pidNamespace: text }),
    command: text,
    /** The tree of another oma in which this one runs. */
    within: maybe(text),
  }),
  leave: event("leave", { owner: text, exitCode: maybe(number) }),

  tasks: event("tasks", { owner: maybe(text), settings: jobSettings, specs: v.array(taskSpec) }),
  claim: event("claim", { owner: text, tasks: texts }),
  begin: event("begin", { task: text, run: text, expiresAt: maybe(time) }),
  cancel: event("cancel", { task: text }),
  worktree: event("worktree", { task: text, worktree }),
  conversation: event("conversation", { task: text, vendor: text, id: text, charged: maybe(usage) }),
  backoff: event("backoff", { task: text, ms: number, reason: text }),
  checked: event("checked", { task: text, results: v.array(checkResult), fingerprint: text }),
  finish: event("finish", {
    task: text,
    owner: maybe(text),
    outcome,
    reason: maybe(text),
    stop: maybe(stopReason),
    exitCode: maybe(number),
    answer: maybe(text),
    diffstat: maybe(text),
  }),

  spawn: event("spawn", {}),
  usage: event("usage", { task: maybe(text), vendor: text, usage }),
  capped: event("capped", { detail: text }),

  start: event("start", {
    tree: text,
    owner: text,
    task: maybe(text),
    attempt: maybe(number),
    step,
    vendor: maybe(text),
    keeper: identity,
    graceMs: number,
    spare: maybe(texts),
    log: maybe(text),
  }),
  leader: event("leader", { tree: text, process: identity }),
  exit: event("exit", { tree: text }),
  end: event("end", {
    tree: text,
    exitCode: maybe(number),
    stop: maybe(stopReason),
    cpuMs: maybe(number),
    peakBytes: maybe(number),
    leftovers: maybe(processes),
    spared: maybe(processes),
    survivors: maybe(processes),
  }),
};

export type JournalRecord = v.InferOutput<(typeof SCHEMAS)[keyof typeof SCHEMAS]>;
export type RecordOf<Type extends JournalRecord["type"]> = Extract<JournalRecord, { type: Type }>;
export type Deadline = v.InferOutput<typeof deadline>;
export type StepKind = v.InferOutput<typeof step>;
export type StopReason = v.InferOutput<typeof stopReason>;
export type Outcome = v.InferOutput<typeof outcome>;
export type Check = v.InferOutput<typeof check>;
export type CheckResult = v.InferOutput<typeof checkResult>;
export type TaskSpec = v.InferOutput<typeof taskSpec>;
export type JobSettings = v.InferOutput<typeof jobSettings>;
export type Worktree = v.InferOutput<typeof worktree>;

/** Why `value` is no event, if it is none. */
export function findFault(value: unknown): string | undefined {
  const type = String((value as { type?: unknown } | null)?.type);
  if (!Object.hasOwn(SCHEMAS, type)) return `unknown record type ${JSON.stringify(type.slice(0, 40))}`;
  const [issue] = v.safeParse(SCHEMAS[type as keyof typeof SCHEMAS], value, { abortEarly: true }).issues ?? [];
  return issue && `bad "${v.getDotPath(issue)}" in a ${type} record`;
}
