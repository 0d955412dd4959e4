import type { Command } from "commander";
import { formatDeadline } from "../../config/time";
import { EXIT } from "../../errors";
import { checkName } from "../../journal/names";
import { noteUnplanned } from "../../tasks/input/pitfalls";
import { specFromPlan } from "../../tasks/input/prepare";
import { beginRun, claimPathOf } from "../../tasks/manual/begun";
import { type JobFlags, surroundingsOf } from "../agent-job";
import { onRun } from "../command";
import { describeBudget } from "../messages";
import { addBudgetOptions, addReportOptions } from "../options";
import { printJson, say } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

type BeginFlags = JobFlags & { workspace?: string };

export function define(command: Command): void {
  command
    .description("admit work that you run yourself; prints JSON")
    .argument("<agent>", "a name for the role, such as backend")
    .argument("<task>", "its id, in the session's plan if there is one")
    .argument("<session>", "the session whose budget to share")
    .option("-w, --workspace <folder>", "default: the plan's, or the current folder");
  addReportOptions(addBudgetOptions(command));
  onRun(command, ["oma agent begin backend api release-7 --timeout 30m"], begin);
}

async function begin(flags: BeginFlags, agentId: string, taskId: string, sessionId: string): Promise<number> {
  const setting = await loadSetting(flags);
  const surroundings = surroundingsOf(setting, sessionId);
  const spec = specFromPlan(checkName(taskId, "task id"), agentId, surroundings, flags.workspace);
  for (const notice of noteUnplanned(surroundings.plan, taskId)) say(notice);
  const request = openRequest("agent begin", setting, { ...flags, sessionId });
  const { exitCode } = await supervise(request, async (session) => {
    const runId = await beginRun(session, spec);
    const run = { runId, sessionId, taskId, agentId, workspace: spec.workspace, status: "running" };
    const deadline = formatDeadline(session.scope.deadline) ?? null;
    say(describeBudget(session));
    printJson({ ...run, claimPath: claimPathOf(session, runId), deadline });
    return EXIT.ok;
  });
  return exitCode;
}
