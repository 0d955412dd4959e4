import type { Command } from "commander";
import { formatInstant } from "../../config/time";
import { EXIT, OmaError } from "../../errors";
import { findSessionFolder } from "../../journal/store/locations";
import { findRun, type RecordedCheck, sessionOfRun, verifyRun } from "../../tasks/manual/begun";
import type { JobFlags } from "../agent-job";
import { onRun } from "../command";
import { printFile } from "../copy-file";
import { addBudgetOptions, addReportOptions } from "../options";
import { printJson, STDERR, say } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

export function define(command: Command): void {
  command
    .description("run a begun run's checks, supervised, and record them; prints JSON")
    .argument("<run>", "the runId from begin")
    .argument("[command...]", "a check of your own, after --")
    .option("--required", "run the plan's required checks");
  addReportOptions(addBudgetOptions(command));
  onRun(command, ['oma agent verify "$run" --required', 'oma agent verify "$run" -- npm test'], verify);
}

async function verify(flags: JobFlags & { required?: boolean }, runId: string, argv: string[]): Promise<number> {
  if (Boolean(flags.required) === argv.length > 0) throw new OmaError("give either --required, or a command after --");
  const setting = await loadSetting(flags);
  const folder = findSessionFolder(setting.project, sessionOfRun(runId));
  let runs: RecordedCheck[] = [];
  const { exitCode } = await supervise({ ...openRequest("agent verify", setting, flags), folder }, async (session) => {
    const task = findRun(session, runId);
    const checks = flags.required ? (task.spec.checks ?? []) : [{ command: argv }];
    if (checks.length === 0) throw new OmaError(`the plan gives task ${task.spec.id} no required_checks`);
    runs = await verifyRun(session, task, checks);
    return runs.findLast(({ verdict }) => verdict.outcome !== "completed")?.verdict.exitCode ?? EXIT.ok;
  });

  for (const { log, verdict } of runs) {
    await printFile(log, STDERR);
    if (verdict.reason) say(verdict.reason);
  }
  const records = runs.map(({ record }) => ({
    ...record,
    startedAt: formatInstant(record.startedAt),
    finishedAt: formatInstant(record.finishedAt),
  }));
  printJson(flags.required ? records : records[0]);
  return exitCode;
}
