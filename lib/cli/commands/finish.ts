import type { Command } from "commander";
import { findSessionFolder } from "../../journal/store/locations";
import { findRun, finishRun, sessionOfRun } from "../../tasks/manual/begun";
import { readClaim } from "../../tasks/manual/claim";
import { onRun } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

export function define(command: Command): void {
  command
    .description("close a begun run, and judge its claim by its checks; prints JSON")
    .argument("<run>", "the runId from begin")
    .argument("<claim>", "a JSON file with status, changedFiles, unresolved and artifacts");
  onRun(addReportOptions(command), ['oma agent finish "$run" "$claimPath"'], finish);
}

async function finish(flags: ReportFlags, runId: string, claimPath: string): Promise<number> {
  const setting = await loadSetting(flags);
  const folder = findSessionFolder(setting.project, sessionOfRun(runId));
  const claim = readClaim(claimPath);
  const { exitCode } = await supervise({ ...openRequest("agent finish", setting, flags), folder }, async (session) => {
    const { id: taskId, agent: agentId } = findRun(session, runId).spec;
    const { outcome: status, reason = null, exitCode } = await finishRun(session, runId, claim);
    const { changedFiles, unresolved, artifacts } = claim;
    printJson({ runId, sessionId: session.id, taskId, agentId, status, reason, changedFiles, unresolved, artifacts });
    return exitCode;
  });
  return exitCode;
}
