// What the oma in a job tells the oma at home. An agent may have taken the job over, so all of this is untrusted.
import * as v from "valibot";
import { identity, maybe, outcome, stopReason, time } from "../../journal/shapes";

/** Bytes of a log in one message. V8 frees strings of this size soonest, so memory stays flat under a flood. */
export const PIECE_BYTES = 45 * 1024;
export const MAX_LINE_BYTES = 2 ** 20;
const MAX_PHRASE_LENGTH = 2000;
const MAX_PROCESSES = 100;

const phrase = v.pipe(
  v.string(),
  v.transform((text) => text.slice(0, MAX_PHRASE_LENGTH)),
);
const name = v.pipe(v.string(), v.maxLength(255));
const id = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/));
const objectId = v.pipe(v.string(), v.regex(/^([\da-f]{40}|[\da-f]{64})$/));
const amount = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER));
const count = v.pipe(amount, v.integer());
const dollars = v.pipe(v.number(), v.minValue(-1e9), v.maxValue(1e9));
const usage = v.object({ tokens: amount, cachedTokens: maybe(amount), costUsd: dollars, estimatedUsd: maybe(dollars) });
const exitCode = v.pipe(v.number(), v.integer(), v.minValue(-(2 ** 31)), v.maxValue(2 ** 32));
const failingCode = v.pipe(exitCode, v.notValue(0));
const processes = v.pipe(v.array(v.object({ ...identity.entries, command: phrase })), v.maxLength(MAX_PROCESSES));
const stop = v.object({ reason: stopReason, detail: phrase, exitCode: maybe(failingCode) });

function message<const Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
): v.ObjectSchema<{ type: v.LiteralSchema<Type, undefined> } & Entries, undefined> {
  return v.object({ type: v.literal(type), ...entries });
}

/** The journal's records that come home. None names a task: each is taken to be of the job's own. */
const RECORDS = [
  message("exit", { tree: id }),
  message("end", {
    tree: id,
    exitCode: maybe(exitCode),
    stop: maybe(stopReason),
    cpuMs: maybe(amount),
    peakBytes: maybe(amount),
    leftovers: maybe(processes),
    spared: maybe(processes),
  }),
  message("usage", { vendor: name, usage }),
  message("uncounted", { detail: phrase }),
  message("refund", {}),
  message("wait", { until: time, reason: phrase }),
  message("worked", { answer: maybe(name) }),
  message("message", { id, from: v.literal("oma"), text: phrase }),
  message("delivery", { id, failure: maybe(phrase) }),
];

export const record = v.variant("type", RECORDS);

const verdict = v.union([
  v.object({ outcome: v.literal("completed"), exitCode: v.literal(0), reason: maybe(phrase) }),
  v.object({
    outcome: v.picklist(outcome.options.filter((option) => option !== "completed")),
    exitCode: failingCode,
    reason: phrase,
    cause: v.picklist(["exit", "setup", "check", "denied", "unfinished", "refused", "cut-short", "fault"]),
    next: v.picklist(["give-up", "retry", "start-over"]),
    stop: maybe(stop),
    log: maybe(name),
  }),
]);

const toHome = v.variant("type", [
  /** From the loader, before any oma runs. `copies` are the digests of the omas that were sent earlier. */
  message("host", { node: name, platform: name, arch: name, isMusl: v.boolean(), copies: v.array(name) }),
  message("hello", {}),
  message("fault", { reason: phrase, exitCode: maybe(failingCode) }),
  message("findings", { git: phrase, agents: v.pipe(v.array(name), v.maxLength(100)) }),
  /** The commits whose history the host has already. */
  message("haves", { commits: v.pipe(v.array(objectId), v.maxLength(100)) }),
  message("ready", {}),
  message("admit", {
    tree: id,
    step: v.picklist(["setup", "agent", "command", "verify"]),
    vendor: maybe(name),
    log: maybe(name),
  }),
  message("record", { record }),
  message("log", { name, data: v.string(), gap: maybe(v.strictTuple([count, count, count])) }),
  message("pack", { data: v.string() }),
  /** Closes a pack. */
  message("checkpoint", { head: objectId, tree: objectId }),
  message("verdict", { verdict, answer: maybe(name) }),
  /** Nothing of the job is left but the oma that says so. */
  message("bye", {}),
]);

export type ToHome = v.InferOutput<typeof toHome>;
export type ToHomeOf<Type extends ToHome["type"]> = Extract<ToHome, { type: Type }>;
export type RemoteRecord = v.InferOutput<typeof record>;

/** Drops every key that is not listed above. */
export function parseToHome(value: unknown): ToHome {
  const { issues, output } = v.safeParse(toHome, value, { abortEarly: true });
  if (issues) throw new Error(`bad "${v.getDotPath(issues[0]) ?? "message"}"`);
  return output;
}
