// Callers in plain JavaScript have no compiler, and a misspelt option would be a lost limit.
import { resolve } from "node:path";
import type { Config } from "../config/config";
import { LIMITS } from "../config/limits";
import { requireFolder } from "../config/project";
import { didYouMean } from "../config/spelling";
import { checkSeconds, parseInstant } from "../config/time";
import { OmaError } from "../errors";
import { checkName } from "../journal/names";
import type { TaskSpec } from "../journal/task-spec";
import type { Command } from "../process/command";
import type { Budget } from "../session/open";
import { baseSpec } from "../tasks/input/spec";
import type { RunOptions, SessionOptions } from "./types";

/** What an option must be, in words and as a test. */
type Rule = [expected: string, holds: (value: unknown) => boolean];

const isText = (value: unknown): value is string => typeof value === "string" && !value.includes("\0");
const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
/** A Date or an AbortSignal in place of the options has no keys, and would pass for no limit. */
const isPlainObject = (value: unknown): boolean => Object.prototype.toString.call(value) === "[object Object]";

const TEXT: Rule = ["text", isText];
const SECONDS: Rule = ["a number of seconds", (value) => typeof value === "number"];
const COMMAND: Rule = [
  "a shell command, or a list of a program and its arguments, without NUL characters",
  (value) => (Array.isArray(value) ? value.length > 0 && value.every(isText) : isText(value) && value.trim() !== ""),
];

const SESSION_RULES: Record<keyof SessionOptions, Rule> = {
  id: TEXT,
  timeoutSeconds: SECONDS,
  deadline: ["a Date, or ISO 8601 text", (value) => isText(value) || value instanceof Date],
  graceSeconds: SECONDS,
  projectRoot: TEXT,
};

const RUN_RULES: Record<keyof RunOptions, Rule> = {
  id: TEXT,
  cwd: TEXT,
  env: [
    "names and values as text, without NUL characters",
    (env) => isObject(env) && Object.entries(env).every(([name, value]) => /^[^=\0]+$/.test(name) && isText(value)),
  ],
  stdio: ['"log", "inherit" or "ignore"', (value) => value === "log" || value === "inherit" || value === "ignore"],
  verify: COMMAND,
  retries: [
    `a whole number from 0 to ${LIMITS.retries}`,
    (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= LIMITS.retries,
  ],
  backoffSeconds: SECONDS,
  timeoutSeconds: SECONDS,
  idleTimeoutSeconds: SECONDS,
  maxMemoryMb: ["a number above 0", (value) => Number.isFinite(value) && Number(value) > 0],
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
};

export function budgetOf(options: SessionOptions): Budget {
  checkOptions(options, SESSION_RULES);
  const deadline = options.deadline instanceof Date ? (options.deadline.toJSON() ?? "Invalid Date") : options.deadline;
  const timeout = seconds(options.timeoutSeconds, "timeoutSeconds");
  return {
    timeout: timeout === undefined ? undefined : { seconds: timeout, source: "timeoutSeconds" },
    graceSeconds: seconds(options.graceSeconds, "graceSeconds", { mayBeZero: true }),
    deadline: deadline === undefined ? undefined : { time: parseInstant(deadline, "deadline"), source: "deadline" },
  };
}

export function specOf(command: string | readonly string[], options: RunOptions, config: Config): TaskSpec {
  check("command", command, COMMAND);
  checkOptions(options, RUN_RULES);
  const { id = "run", cwd, env, stdio = "log", verify } = options;
  if (options.idleTimeoutSeconds !== undefined && stdio !== "log") {
    throw new OmaError('idleTimeoutSeconds needs stdio: "log"');
  }
  const draft = {
    run: copyOf(command),
    env: env && { ...env },
    verify: verify && copyOf(verify),
    retries: options.retries,
    max_memory_mb: options.maxMemoryMb,
    backoff_seconds: seconds(options.backoffSeconds, "backoffSeconds", { mayBeZero: true }),
    timeout_seconds: seconds(options.timeoutSeconds, "timeoutSeconds"),
    idle_timeout_seconds: seconds(options.idleTimeoutSeconds, "idleTimeoutSeconds"),
  };
  const workspace = cwd === undefined ? process.cwd() : requireFolder(resolve(cwd), "cwd");
  return baseSpec(checkName(id, "id"), draft, workspace, config);
}

function checkOptions(options: object, rules: Record<string, Rule>): void {
  check("options", options, ["an object", isPlainObject]);
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) throw new OmaError(`unknown option "${name}"${didYouMean(name, Object.keys(rules))}`);
    if (value !== undefined) check(name, value, rule);
  }
}

function check(name: string, value: unknown, [expected, holds]: Rule): void {
  if (holds(value)) return;
  // An environment may hold secrets, so only plain values are quoted.
  const got = isObject(value) ? "" : `, got ${typeof value === "string" ? JSON.stringify(value) : String(value)}`;
  throw new OmaError(`${name}: expected ${expected}${got}`);
}

function seconds(value: number | undefined, name: string, range?: { mayBeZero: boolean }): number | undefined {
  return value === undefined ? undefined : checkSeconds(value, name, range);
}

/** The caller may change its list while a retry is still to come. */
function copyOf(command: string | readonly string[]): Command {
  return typeof command === "string" ? command : [...command];
}
