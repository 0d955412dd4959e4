// Callers in plain JavaScript have no compiler, and a misspelt option would be a lost limit.
import * as v from "valibot";
import { parseInstant } from "../config/time";
import { describeKeys, validate } from "../config/validate";
import { amount, command, count, positiveSeconds, seconds, text } from "../config/values";
import { OmaError } from "../errors";
import type { Budget } from "../session/open";
import { jobSchema, landSchema, taskOptions, taskSchema } from "../tasks/input/task-schema";

const maybe = v.optional;
const signal = maybe(v.instance(AbortSignal, "expected an AbortSignal"));
const { env, verify, retries, permissions, allow, network, vendor, on_conflict } = taskOptions;

const sessionOptions = v.strictObject({
  id: maybe(text),
  timeout_seconds: maybe(positiveSeconds),
  deadline: maybe(v.union([v.instance(Date), text], "expected a Date, or ISO 8601 text")),
  grace_seconds: maybe(seconds),
  max_cost: maybe(amount),
  max_tokens: maybe(count),
  project_root: maybe(text),
});

const LIMIT_KEYS = [
  "until_pass",
  "backoff_seconds",
  "timeout_seconds",
  "attempt_timeout_seconds",
  "verify_timeout_seconds",
  "idle_timeout_seconds",
  "max_memory_mb",
  "max_log_mb",
] as const;

export const SCHEMAS = {
  command,
  run: v.strictObject({
    ...v.pick(taskSchema, LIMIT_KEYS).entries,
    id: maybe(text),
    cwd: maybe(text),
    stdio: maybe(v.picklist(["log", "inherit", "ignore"])),
    env,
    verify,
    retries,
    signal,
  }),
  spawn: v.strictObject({
    ...v.omit(taskSchema, ["run"]).entries,
    agent: text,
    task: text,
    land: maybe(landSchema),
    signal,
  }),
  job: jobSchema,
  parallel: v.strictObject({ signal }),
  resume: v.strictObject({
    from: maybe(text),
    tasks: maybe(v.pipe(v.array(text), v.minLength(1, "is empty"))),
    message: maybe(text),
    max_attempts: maybe(v.pipe(count, v.minValue(1))),
    permissions,
    allow,
    network,
    verify,
    vendor,
    signal,
  }),
  tell: v.strictObject({ task: text, message: text, wait_seconds: maybe(seconds) }),
  land: v.strictObject({
    tasks: maybe(v.pipe(v.array(text), v.minLength(1, "is empty"))),
    into: maybe(text),
    squash: maybe(v.boolean()),
    dry_run: maybe(v.boolean()),
    verify,
    on_conflict,
  }),
};

export function readSessionOptions(options: unknown): { id?: string; projectRoot?: string; budget: Budget } {
  const read = readOptions(options, sessionOptions);
  const written = read.deadline instanceof Date ? (read.deadline.toJSON() ?? "Invalid Date") : read.deadline;
  return {
    id: read.id,
    projectRoot: read.project_root,
    budget: {
      timeout:
        read.timeout_seconds === undefined ? undefined : { seconds: read.timeout_seconds, source: "timeoutSeconds" },
      deadline: written === undefined ? undefined : { time: parseInstant(written, "deadline"), source: "deadline" },
      caps: { costUsd: read.max_cost, tokens: read.max_tokens },
      graceSeconds: read.grace_seconds,
    },
  };
}

/** Takes keys in camelCase, and gives them as a task file spells them. The result shares nothing with `options`. */
export function readOptions<Schema extends v.GenericSchema>(options: unknown, schema: Schema): v.InferOutput<Schema> {
  // A Date or an AbortSignal in place of the options has no keys, and would pass for no limit.
  const isPlainObject = Object.prototype.toString.call(options) === "[object Object]";
  if (!isPlainObject) throw new OmaError("options: expected an object");
  return readArgument("options", options, schema);
}

export function readArgument<Schema extends v.GenericSchema>(
  name: string,
  value: unknown,
  schema: Schema,
): v.InferOutput<Schema> {
  return validate(value, schema, (keys, cause) => {
    throw new OmaError(`${placeOf(keys) || name}: ${cause.replace(/(?<=did you mean ")\w+/, camelCase)}`);
  });
}

export function placeOf(keys: readonly (string | number)[]): string {
  return camelCase(describeKeys(keys));
}

function camelCase(words: string): string {
  return words.replace(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}
