// Flags that several commands share.

import { type Command, InvalidArgumentError, Option } from "commander";
import { LIMITS } from "../config/limits";
import { PERMISSIONS, type Permissions } from "../config/permissions";
import { checkSeconds, parseDecimal, parseDuration, parseInstant } from "../config/time";
import { OmaError } from "../errors";
import type { Budget } from "../session/open";
import type { TaskOptions } from "../tasks/input/draft";

export interface ProjectFlags {
  projectRoot?: string;
}

export interface ReportFlags extends ProjectFlags {
  json?: boolean;
}

export interface BudgetFlags extends ProjectFlags {
  sessionId?: string;
  timeoutSeconds?: number;
  timeout?: number;
  deadline?: number;
  graceSeconds?: number;
  maxCost?: number;
  maxTokens?: number;
}

export interface AttemptFlags {
  retries?: number;
  untilPass?: boolean;
  attemptTimeoutSeconds?: number;
  verifyTimeoutSeconds?: number;
  maxLogMb?: number;
  backoffSeconds?: number;
  verify?: string;
  idleTimeoutSeconds?: number;
  taskTimeoutSeconds?: number;
  reserveSeconds?: number;
  maxMemoryMb?: number;
}

export interface AgentFlags {
  vendor?: string;
  fallbackVendors?: string[];
  model?: string;
  workspace?: string;
  permissions?: Permissions;
  readOnly?: boolean;
  isolation?: "none" | "worktree";
  allow?: string[];
  network?: boolean;
  warnSeconds?: number;
  copy?: string[];
  onConflict?: "block" | "agent";
  candidates?: number;
  runner?: string;
  land?: boolean;
}

export function secondsOption(flags: string, description: string, range?: { mayBeZero: boolean }): Option {
  const option = new Option(flags, description);
  return option.argParser((text) => {
    const seconds = parseDuration(text);
    if (seconds === undefined)
      throw new InvalidArgumentError("Expected seconds, or a duration such as 90s, 30m or 1h30m.");
    return checkSeconds(seconds, option.long ?? flags, range);
  });
}

/** A limit that is given twice, as by a wrapper and its caller, keeps the tighter value. */
function asLimit(option: Option): Option {
  const parse = option.parseArg as (text: string) => number;
  return option.argParser((text, earlier: number = Infinity) => Math.min(parse(text), earlier));
}

function timeLimit(flags: string, description: string): Option {
  return asLimit(secondsOption(flags, description));
}

function numberLimit(flags: string, description: string, parse: (text: string) => number): Option {
  return asLimit(new Option(flags, description).argParser(parse));
}

function amount(text: string): number {
  const value = parseDecimal(text.replace(/^\$/, ""));
  if (value === undefined || !Number.isFinite(value))
    throw new InvalidArgumentError("Expected a number such as 5 or 0.50.");
  return value;
}

export function repeatable(text: string, earlier: string[] = []): string[] {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return [...earlier, text];
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = parseDecimal(text) ?? Number.NaN;
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export function addProjectOption(command: Command): Command {
  return command.option("--project-root <folder>", "the project whose config and sessions to use");
}

export function addReportOptions(command: Command): Command {
  return addProjectOption(command).option("--json", "print JSON, and nothing else, on stdout");
}

export function addSessionOption(command: Command): Command {
  return command.option(
    "--session-id <id>",
    "the session whose budget to share (default: $OMA_SESSION_ID, or a new one)",
  );
}

export function addBudgetOptions(command: Command): Command {
  return command
    .addOption(timeLimit("--timeout-seconds <n>", "the budget, from now"))
    .addOption(timeLimit("--timeout <duration>", "the same, as in 30m or 1h30m").conflicts("timeoutSeconds"))
    .addOption(
      numberLimit("--deadline <time>", "ISO 8601, with its UTC offset", (text) => parseInstant(text, "--deadline")),
    )
    .addOption(secondsOption("--grace-seconds <n>", "between TERM and KILL (default: 5)", { mayBeZero: true }));
}

export function addCapOptions(command: Command): Command {
  return command
    .addOption(numberLimit("--max-cost <dollars>", "the session's cap, in place of the config's", amount))
    .addOption(
      numberLimit(
        "--max-tokens <n>",
        "likewise, in uncached input plus output",
        wholeNumber(0, Number.MAX_SAFE_INTEGER),
      ),
    );
}

export function addAttemptOptions(command: Command): Command {
  const orZero = { mayBeZero: true };
  return command
    .option("--verify <command>", "a shell command that must exit with 0 afterwards")
    .option("--retries <n>", "attempts after the first, within the same budget", wholeNumber(0, LIMITS.retries))
    .option("--until-pass", "retry until the checks pass, the budget ends or nothing changes")
    .addOption(
      secondsOption("--backoff-seconds <n>", "before the first retry; doubles up to 30 (default: 0.5)", orZero),
    )
    .addOption(timeLimit("--task-timeout-seconds <n>", "for all of one task's attempts together"))
    .addOption(timeLimit("--attempt-timeout-seconds <n>", "end one attempt's work; retries go on"))
    .addOption(timeLimit("--verify-timeout-seconds <n>", "end one check; retries go on"))
    .addOption(timeLimit("--idle-timeout-seconds <n>", "end an attempt that prints nothing for this long"))
    .addOption(
      secondsOption("--reserve-seconds <n>", "stop this long before the deadline, so that checks still run", orZero),
    )
    .addOption(
      numberLimit("--max-memory-mb <n>", "end an attempt whose processes together use more", wholeNumber(1, 2 ** 31)),
    )
    .addOption(
      numberLimit(
        "--max-log-mb <n>",
        "each log keeps its start and end within this (default: 1024)",
        wholeNumber(1, 2 ** 31),
      ),
    );
}

export function addVendorOptions(command: Command): Command {
  const list = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
  return command
    .option("--vendor <name>", "claude, codex, gemini, qwen, opencode, or one from the config")
    .option("--fallback-vendors <names>", "comma-separated; tried after an auth or rate-limit error", list)
    .option("--model <model>", "its provider, as in openai/gpt-5.5, picks the vendor")
    .option("-w, --workspace <folder>", "where to work (default: the current folder)");
}

function addAgentOptions(command: Command): Command {
  return addVendorOptions(command)
    .addOption(new Option("--permissions <tier>", "what the agent may do (default: workspace)").choices(PERMISSIONS))
    .addOption(new Option("--read-only", "the same as --permissions read-only").conflicts("permissions"))
    .addOption(
      new Option("--isolation <mode>", "with worktree, work on a branch of its own").choices(["none", "worktree"]),
    )
    .option("--allow <command>", "a shell command that the agent may run; repeatable", repeatable)
    .option("--network", "open the network in the vendor's sandbox")
    .addOption(
      secondsOption("--warn-seconds <n>", "tell the agent to wrap up this long before its end; 0 for never", {
        mayBeZero: true,
      }),
    )
    .option("--copy <pattern>", "untracked or ignored files to bring into the worktree; repeatable", repeatable)
    .addOption(
      new Option("--on-conflict <who>", "with agent, an agent resolves a conflict").choices(["block", "agent"]),
    )
    .option("--candidates <n>", "attempts that race, each in its own worktree", wholeNumber(1, LIMITS.candidates))
    .option("--runner <name>", "where to run: a name under runners in the config")
    .option("--land", "merge and check the completed work, as part of the job");
}

/** All that `spawn` and `parallel` have in common. */
export function addJobOptions(command: Command): Command {
  command.option("--no-wait", "detach, still under the deadline");
  return addReportOptions(
    addAttemptOptions(addAgentOptions(addSessionOption(addCapOptions(addBudgetOptions(command))))),
  );
}

export function taskOptionsOf(flags: AttemptFlags & AgentFlags): TaskOptions {
  if (flags.verify?.trim() === "") throw new OmaError("--verify is empty");
  return {
    workspace: flags.workspace,
    vendor: flags.vendor,
    fallback_vendors: flags.fallbackVendors,
    model: flags.model,
    permissions: flags.readOnly ? "read-only" : flags.permissions,
    isolation: flags.isolation,
    verify: flags.verify,
    retries: flags.retries,
    backoff_seconds: flags.backoffSeconds,
    timeout_seconds: flags.taskTimeoutSeconds,
    idle_timeout_seconds: flags.idleTimeoutSeconds,
    reserve_seconds: flags.reserveSeconds,
    max_memory_mb: flags.maxMemoryMb,
    max_log_mb: flags.maxLogMb,
    until_pass: flags.untilPass,
    attempt_timeout_seconds: flags.attemptTimeoutSeconds,
    verify_timeout_seconds: flags.verifyTimeoutSeconds,
    allow: flags.allow,
    network: flags.network,
    warn_seconds: flags.warnSeconds,
    copy: flags.copy,
    on_conflict: flags.onConflict,
    candidates: flags.candidates,
    runner: flags.runner,
  };
}

export function budgetOf({ timeout, timeoutSeconds, deadline, graceSeconds, maxCost, maxTokens }: BudgetFlags): Budget {
  const seconds = timeout ?? timeoutSeconds;
  return {
    timeout:
      seconds === undefined
        ? undefined
        : { seconds, source: timeout === undefined ? "--timeout-seconds" : "--timeout" },
    deadline: deadline === undefined ? undefined : { time: deadline, source: "--deadline" },
    caps: { costUsd: maxCost, tokens: maxTokens },
    graceSeconds,
  };
}
