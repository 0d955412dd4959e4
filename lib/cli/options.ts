// Flags that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { LIMITS } from "../config/limits";
import { PERMISSIONS, type Permissions } from "../config/permissions";
import { checkSeconds, parseDecimal, parseDuration, parseInstant } from "../config/time";
import { OmaError } from "../errors";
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
}

export interface AttemptFlags {
  retries?: number;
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
}

function secondsOption(flags: string, description: string, range?: { mayBeZero: boolean }): Option {
  const option = new Option(flags, description);
  return option.argParser((text) => {
    const seconds = parseDuration(text);
    if (seconds === undefined)
      throw new InvalidArgumentError("Expected seconds, or a duration such as 90s, 30m or 1h30m.");
    return checkSeconds(seconds, option.long ?? flags, range);
  });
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
    .addOption(secondsOption("--timeout-seconds <n>", "the budget, from now"))
    .addOption(secondsOption("--timeout <duration>", "the same, as in 30m or 1h30m").conflicts("timeoutSeconds"))
    .option("--deadline <time>", "ISO 8601, with its UTC offset", (text) => parseInstant(text, "--deadline"))
    .addOption(secondsOption("--grace-seconds <n>", "between TERM and KILL (default: 5)", { mayBeZero: true }));
}

export function addAttemptOptions(command: Command): Command {
  const orZero = { mayBeZero: true };
  return command
    .option("--verify <command>", "a shell command that must exit with 0 afterwards")
    .option("--retries <n>", "attempts after the first, within the same budget", wholeNumber(0, LIMITS.retries))
    .addOption(
      secondsOption("--backoff-seconds <n>", "before the first retry; doubles up to 30 (default: 0.5)", orZero),
    )
    .addOption(secondsOption("--task-timeout-seconds <n>", "for all of one task's attempts together"))
    .addOption(secondsOption("--idle-timeout-seconds <n>", "end an attempt that prints nothing for this long"))
    .addOption(
      secondsOption("--reserve-seconds <n>", "stop this long before the deadline, so that checks still run", orZero),
    )
    .option("--max-memory-mb <n>", "end an attempt whose processes together use more", wholeNumber(1, 2 ** 31));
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
    );
}

/** All that `spawn` and `parallel` have in common. */
export function addJobOptions(command: Command): Command {
  command.option("--no-wait", "detach, still under the deadline");
  return addReportOptions(addAttemptOptions(addAgentOptions(addSessionOption(addBudgetOptions(command)))));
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
  };
}
