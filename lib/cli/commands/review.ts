import { resolve } from "node:path";
import type { Command } from "commander";
import { requireFolder } from "../../config/project";
import { prepareReview } from "../../tasks/git/review";
import { Plan } from "../../tasks/input/plan";
import { prepareJob } from "../../tasks/input/prepare";
import { readPrompt } from "../../tasks/input/prompt";
import { type JobFlags, runAgentJob } from "../agent-job";
import { onRun } from "../command";
import {
  type AgentFlags,
  addBudgetOptions,
  addReportOptions,
  addSessionOption,
  addVendorOptions,
  taskOptionsOf,
} from "../options";
import { loadSetting } from "../supervise";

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
  addReportOptions(addVendorOptions(addSessionOption(addBudgetOptions(command))));
  onRun(
    command,
    ["oma agent review --vendor codex -p 'Look for races' --timeout 10m", "oma agent review --base main"],
    review,
  );
}

async function review(flags: ReviewFlags): Promise<number> {
  const setting = await loadSetting(flags);
  const cwd = process.cwd();
  const workspace = requireFolder(resolve(flags.workspace ?? ""), "--workspace");
  const request = flags.prompt && readPrompt(flags.prompt, [cwd]);
  const { prompt, notice } = await prepareReview({ ...flags, workspace, request });
  const drafts = [{ agent: "review", prompt, permissions: "read-only" as const }];
  const surroundings = { cwd, config: setting.config, plan: new Plan(cwd, undefined) };
  const job = await prepareJob({ drafts, settings: {} }, taskOptionsOf(flags), surroundings, () => "review");
  if (notice) job.notices.push(notice);
  return runAgentJob("agent review", setting, flags, job, { own: true });
}
