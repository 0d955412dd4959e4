import type { Command } from "commander";
import { LIMITS } from "../../config/limits";
import { EXIT } from "../../errors";
import { checkName } from "../../journal/names";
import type { TaskSpec } from "../../journal/records";
import { findSessionFolder } from "../../journal/store/locations";
import type { Session } from "../../session/session";
import { viewSession } from "../../session/view";
import { carryOver, checkMovable } from "../../tasks/resume/carry-over";
import { attemptLimit, type Decision } from "../../tasks/resume/decisions";
import { assignUnfinished, forecastResume, lastFailureOf } from "../../tasks/resume/resume";
import type { History } from "../../tasks/run/task-run";
import { type JobFlags, runAssigned, summarise, surroundingsOf } from "../agent-job";
import { onRun } from "../command";
import { addBudgetOptions, addReportOptions, wholeNumber } from "../options";
import { printJson, say } from "../output";
import { loadSetting, openRequest, refuseIfClosed, supervise } from "../supervise";

interface ResumeFlags extends JobFlags {
  dryRun?: boolean;
  maxAttempts?: number;
  as?: string;
}

export function define(command: Command): void {
  command
    .description("run what is unfinished, under the same deadline; prints JSON")
    .argument("<session>")
    .option("--dry-run", "show what would be reused, run or left")
    .option(
      "--max-attempts <n>",
      "per task, the first included (default: 3, or retries + 1)",
      wholeNumber(1, LIMITS.retries + 1),
    )
    .option("--as <id>", "carry the work over to a new session, with a new budget");
  addReportOptions(addBudgetOptions(command));
  onRun(command, ["oma agent resume release-7", "oma agent resume release-7 --as release-8 --timeout 30m"], resume);
}

async function resume(flags: ResumeFlags, id: string): Promise<number> {
  const { as, maxAttempts } = flags;
  const setting = await loadSetting(flags);
  const surroundings = surroundingsOf(setting, id);
  const folder = findSessionFolder(setting.project, id);
  const before = viewSession(folder);
  if (as !== undefined) checkMovable(before, checkName(as, "--as"));
  else refuseIfClosed(before);

  const forecast = forecastResume(before, surroundings, { maxAttempts, freshBudget: as !== undefined });
  for (const notice of forecast.notices) say(notice);
  let { decisions } = forecast;
  if (flags.dryRun) {
    printJson({ sessionId: as ?? id, ok: !decisions.some(isHeldBack), tasks: decisions.map(rowOf) });
    return EXIT.ok;
  }

  const request = { ...openRequest("agent resume", setting, flags), ...(as === undefined ? { folder } : { id: as }) };
  const historyOf = (spec: TaskSpec): History => ({
    maxAttempts: attemptLimit(spec, flags),
    lastFailure: lastFailureOf(before, spec.id),
  });
  const { session, exitCode } = await supervise(request, async (session) => {
    if (as !== undefined) await carryOver(folder, session, surroundings);
    const claimed = await assignUnfinished(session, surroundings, flags);
    decisions = claimed.decisions;
    const heldBack = decisions.filter(isHeldBack);
    for (const { spec, status, reason } of heldBack) say(`[${spec.id}] ${status}: ${reason}`);
    const exitCode = await runAssigned(session, claimed.job, { config: setting.config, own: false, historyOf });
    return exitCode === EXIT.ok && heldBack.length > 0 ? EXIT.failed : exitCode;
  });
  report(session, decisions, exitCode);
  return exitCode;
}

function report(session: Session, decisions: Decision[], exitCode: number): void {
  const { tasks } = summarise(session, { specs: decisions.map(({ spec }) => spec) });
  const results = new Map(tasks.map(({ id, state, reason }) => [id, { status: state, reason }]));
  const rows = decisions.map((one) => ({ ...rowOf(one), ...(one.status === "ready" && results.get(one.spec.id)) }));
  printJson({ sessionId: session.id, ok: exitCode === EXIT.ok, tasks: rows });
}

function isHeldBack({ status }: Decision): boolean {
  return status === "running" || status === "blocked";
}

function rowOf({ spec, status, reason }: Decision): Record<string, string | null> {
  return { taskId: spec.id, agentId: spec.agent ?? null, status, reason };
}
