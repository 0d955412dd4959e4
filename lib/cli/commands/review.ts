import type { Command } from "commander";
import { prepareReview } from "../../operations/review";
import { type JobFlags, runAgentJob } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { cliObserver } from "../observer";
import {
  type AgentFlags,
  addBudgetOptions,
  addCapOptions,
  addReportOptions,
  addSessionOption,
  addVendorOptions,
  taskOptionsOf,
} from "../options";

interface ReviewFlags extends JobFlags, AgentFlags {
  prompt?: string;
  uncommitted: boolean;
  base?: string;
}

export function define(command: Command): void {
  command
    .description("have an agent review the diff, read-only")
    .option("-p, --prompt <text>", "what to look for; text or a file")
    .option("--no-uncommitted", "review the last commit in place of the uncommitted changes")
    .option("--base <ref>", "review all commits since the branch left this one");
  addReportOptions(addVendorOptions(addSessionOption(addCapOptions(addBudgetOptions(command)))));
  onRun(
    command,
    ["oma agent review --vendor codex -p 'Look for races' --timeout 10m", "oma agent review --base main"],
    review,
  );
}

async function review(flags: ReviewFlags): Promise<number> {
  const { prompt, uncommitted, base } = flags;
  const site = await configuredSiteOf(flags);
  const job = await prepareReview(site, { prompt, uncommitted, base, options: taskOptionsOf(flags) }, cliObserver);
  return runAgentJob(openRequest("agent review", site, flags), job, flags);
}
