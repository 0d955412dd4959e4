import type { Command } from "commander";
import { formatDeadline } from "../../config/time";
import { begin } from "../../operations/begin";
import type { JobFlags } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { describeBudget } from "../messages";
import { cliObserver } from "../observer";
import { addBudgetOptions, addReportOptions } from "../options";
import { printJson, say } from "../output";

type BeginFlags = JobFlags & { workspace?: string };

export function define(command: Command): void {
  command
    .description("admit work that you run yourself; prints JSON")
    .argument("<agent>", "a name for the role, such as backend")
    .argument("<task>", "its id, in the session's plan if there is one")
    .argument("<session>", "the session whose budget to share")
    .option("-w, --workspace <folder>", "default: the plan's, or the current folder");
  addReportOptions(addBudgetOptions(command));
  onRun(command, ["oma agent begin backend api release-7 --timeout 30m"], beginCommand);
}

async function beginCommand(flags: BeginFlags, agentId: string, taskId: string, sessionId: string): Promise<number> {
  const request = openRequest("agent begin", await configuredSiteOf(flags), { ...flags, sessionId });
  const begun = await begin({ ...request, agentId, taskId, workspace: flags.workspace }, cliObserver);
  const { session, runId, workspace, claimPath } = begun;
  const deadline = formatDeadline(session.scope.deadline) ?? null;
  say(describeBudget(session));
  printJson({ runId, sessionId, taskId, agentId, workspace, status: "running", claimPath, deadline });
  return begun.exitCode;
}
