import type { Command } from "commander";
import { LIMITS } from "../../config/limits";
import { EXIT, OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import { prepareParallel, refuseIfSessionIsClosed } from "../../operations/parallel";
import { describeCommand } from "../../process/program";
import { readInlineTasks } from "../../tasks/input/inline";
import { readTaskFile } from "../../tasks/input/task-file";
import type { Job } from "../../tasks/run/assignment";
import { DEFAULT_CONCURRENCY } from "../../tasks/run/engine";
import { type JobFlags, runAgentJob } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { cliObserver } from "../observer";
import { type AgentFlags, type AttemptFlags, addJobOptions, taskOptionsOf, wholeNumber } from "../options";
import { printJson, printLines } from "../output";
import { oneLine, table } from "../plain-text";

interface ParallelFlags extends JobFlags, AgentFlags, AttemptFlags {
  inline?: boolean;
  concurrency?: number;
  failFast?: boolean;
  dryRun?: boolean;
}

const PROMPT_PREVIEW_LENGTH = 60;

export function define(command: Command): void {
  command
    .description("run many tasks under one deadline")
    .argument("<tasks...>", "a task file or, with -i, AGENT:TASK[:WORKSPACE]")
    .option("-i, --inline", "take the tasks from the command line")
    .option(
      "--concurrency <n>",
      `tasks at a time (default: ${DEFAULT_CONCURRENCY})`,
      wholeNumber(1, LIMITS.concurrency),
    )
    .option("--fail-fast", "the first task that fails stops the rest")
    .option("--dry-run", "check everything and show what would run");
  addJobOptions(command);
  const examples = [
    "oma agent parallel tasks.yaml --timeout 30m",
    "oma agent parallel -i 'backend:Add the /health route' 'docs:Describe it:./docs' --timeout 30m",
  ];
  onRun(command, examples, parallel);
}

async function parallel(flags: ParallelFlags, words: string[]): Promise<number> {
  if (!flags.inline && words.length > 1) throw new OmaError("give one task file, or -i before inline tasks");
  const { sessionId, concurrency, failFast } = flags;
  const site = await configuredSiteOf(flags);
  const given = flags.inline ? readInlineTasks(words) : readTaskFile(words[0] ?? "");
  const settings = { concurrency, failFast, land: flags.land ? {} : undefined };
  const job = await prepareParallel(
    site,
    { sessionId, job: given, options: taskOptionsOf(flags), settings },
    cliObserver,
  );
  if (!flags.dryRun) return runAgentJob(openRequest("agent parallel", site, flags), job, flags);

  refuseIfSessionIsClosed(site, sessionId);
  const { concurrency: atOnce = DEFAULT_CONCURRENCY, setup = null } = job.settings;
  if (flags.json) printJson({ concurrency: atOnce, setup, tasks: job.specs });
  else printLines(describeJob(job));
  return EXIT.ok;
}

function describeJob({ specs, settings: { setup, concurrency = DEFAULT_CONCURRENCY } }: Job): string[] {
  return [
    `Would run, ${concurrency} at a time${setup ? `, after \`${describeCommand(setup)}\`` : ""}:`,
    ...table(specs.map((spec) => ["", spec.id, spec.vendors?.join(",") ?? "command", describeTask(spec)])),
  ];
}

function describeTask({
  run,
  prompt = "",
  workspace,
  model,
  permissions,
  isolated,
  needs,
  checks,
  retries,
}: TaskSpec): string {
  const notes = [
    run ? describeCommand(run) : JSON.stringify(oneLine(prompt.slice(0, PROMPT_PREVIEW_LENGTH))),
    `in ${isolated ? "a worktree of " : ""}${workspace}`,
    model && `model ${model}`,
    permissions && `${permissions} permissions`,
    needs?.length && `needs ${needs.join(", ")}`,
    ...(checks ?? []).map((check) => `verify \`${describeCommand(check.command)}\``),
    retries && `retries ${retries}`,
  ];
  return notes.filter(Boolean).join("; ");
}
