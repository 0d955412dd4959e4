import type { Command } from "commander";
import { finish } from "../../operations/finish";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { cliObserver } from "../observer";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson } from "../output";

export function define(command: Command): void {
  command
    .description("close a begun run, and judge its claim by its checks; prints JSON")
    .argument("<run>", "the runId from begin")
    .argument("<claim>", "a JSON file with status, changedFiles, unresolved and artifacts");
  onRun(addReportOptions(command), ['oma agent finish "$run" "$claimPath"'], finishCommand);
}

async function finishCommand(flags: ReportFlags, runId: string, claimPath: string): Promise<number> {
  const request = openRequest("agent finish", await configuredSiteOf(flags), flags);
  const { session, spec, claim, verdict, exitCode } = await finish({ ...request, runId, claimPath }, cliObserver);
  const { changedFiles, unresolved, artifacts } = claim;
  const run = { runId, sessionId: session.id, taskId: spec.id, agentId: spec.agent };
  printJson({ ...run, status: verdict.outcome, reason: verdict.reason ?? null, changedFiles, unresolved, artifacts });
  return exitCode;
}
