import { basename } from "node:path";
import type { Command } from "commander";
import { LIMITS } from "../../config/limits";
import { EXIT, OmaError } from "../../errors";
import { readSession } from "../../session/journal";
import { findSessionFolder } from "../../session/locations";
import { checkName } from "../../session/names";
import { exitCodeOf } from "../../session/stops";
import { SessionView } from "../../session/view";
import { carryOver, checkMovable } from "../../tasks/carry-over";
import type { Surroundings } from "../../tasks/prepare";
import { claimUnfinished, resumableSpecs } from "../../tasks/resume";
import { attemptLimit, type Decision, planResume } from "../../tasks/resume-plan";
import { type JobFlags, runClaimed, summarise, surroundingsOf } from "../agent-job";
import { onRun } from "../command";
import { freshBudgetLine } from "../messages";
import { addBudgetOptions, addReportOptions, wholeNumber } from "../options";
import { printJson, say } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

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
  const setting = await loadSetting(flags);
  const folder = findSessionFolder(setting.project, id);
  const surroundings = surroundingsOf(setting, id);
  const view = new SessionView(folder, readSession(folder));
  if (flags.as !== undefined) checkMovable(view, checkName(flags.as, "--as"));
  if (flags.dryRun) return dryRun(view, surroundings, flags);

  const target = flags.as === undefined ? { folder } : { id: flags.as };
  let decisions: Decision[] = [];
  const { session, exitCode } = await supervise(
    { ...openRequest("agent resume", setting, flags), ...target },
    async (session) => {
      if (flags.as !== undefined) await carryOver(folder, session, surroundings);
      const claimed = await claimUnfinished(session, surroundings, flags);
      decisions = claimed.decisions;
      for (const notice of claimed.notices) say(notice);
      for (const { spec, status, reason } of decisions.filter(isHeldBack)) say(`[${spec.id}] ${status}: ${reason}`);
      const options = {
        config: setting.config,
        own: false,
        maxAttempts: (spec: Decision["spec"]) => attemptLimit(spec, flags),
      };
      return (await runClaimed(session, claimed.job, options)) || (decisions.some(isHeldBack) ? EXIT.failed : EXIT.ok);
    },
  );

  const { tasks } = summarise(session, { specs: decisions.map(({ spec }) => spec) });
  const results = new Map(tasks.map(({ id, state, reason }) => [id, { status: state, reason }]));
  const rows = decisions.map((one) => ({ ...rowOf(one), ...(one.status === "ready" && results.get(one.spec.id)) }));
  printJson({ sessionId: session.id, ok: exitCode === EXIT.ok, tasks: rows });
  return exitCode;
}

function dryRun(view: SessionView, surroundings: Surroundings, { as, maxAttempts }: ResumeFlags): number {
  const id = basename(view.folder);
  if (view.closure && as === undefined) {
    const hint = `To go on with a new budget: ${freshBudgetLine(id, view.state)}`;
    throw new OmaError(`session ${id} takes no new work: ${view.closure.detail}\n${hint}`, exitCodeOf(view.closure));
  }
  const rules = { maxAttempts, freshBudget: as !== undefined, assumeReclaimed: true };
  const decisions = planResume(view, resumableSpecs(view.state, surroundings), rules);
  printJson({ sessionId: as ?? id, ok: !decisions.some(isHeldBack), tasks: decisions.map(rowOf) });
  return EXIT.ok;
}

function isHeldBack({ status }: Decision): boolean {
  return status === "running" || status === "blocked";
}

function rowOf({ spec, status, reason }: Decision): Record<string, string | null> {
  return { taskId: spec.id, agentId: spec.agent ?? null, status, reason };
}
