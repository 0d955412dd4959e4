import type { Command } from "commander";
import { formatInstant } from "../../config/time";
import { OmaError } from "../../errors";
import { verify } from "../../operations/verify";
import type { JobFlags } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { printFile } from "../copy-file";
import { cliObserver } from "../observer";
import { addBudgetOptions, addReportOptions } from "../options";
import { printJson, STDERR, say } from "../output";

export function define(command: Command): void {
  command
    .description("run a begun run's checks, supervised, and record them; prints JSON")
    .argument("<run>", "the runId from begin")
    .argument("[command...]", "a check of your own, after --")
    .option("--required", "run the plan's required checks");
  addReportOptions(addBudgetOptions(command));
  onRun(command, ['oma agent verify "$run" --required', 'oma agent verify "$run" -- npm test'], verifyCommand);
}

async function verifyCommand(flags: JobFlags & { required?: boolean }, runId: string, argv: string[]): Promise<number> {
  if (Boolean(flags.required) === argv.length > 0) throw new OmaError("give either --required, or a command after --");
  const request = openRequest("agent verify", await configuredSiteOf(flags), flags);
  const { results, exitCode } = await verify(
    { ...request, runId, argv: flags.required ? undefined : argv },
    cliObserver,
  );

  for (const { log, verdict } of results) {
    await printFile(log, STDERR);
    if (verdict.reason) say(verdict.reason);
  }
  const records = results.map(({ record }) => ({
    ...record,
    startedAt: formatInstant(record.startedAt),
    finishedAt: formatInstant(record.finishedAt),
  }));
  printJson(flags.required ? records : records[0]);
  return exitCode;
}
