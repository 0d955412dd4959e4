import { isatty } from "node:tty";
import { type Command, Option } from "commander";
import { PERMISSIONS } from "../../config/permissions";
import { EXIT } from "../../errors";
import { prepareResume, resume } from "../../operations/resume";
import { supervise } from "../../operations/supervise";
import type { Amendment } from "../../tasks/resume/amendment";
import { type Decision, isHeldBack } from "../../tasks/resume/decisions";
import { type JobFlags, jobObserver, summarise } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { addBudgetOptions, addCapOptions, addReportOptions, repeatable, taskOptionsOf, wholeNumber } from "../options";
import { printJson, STDOUT } from "../output";

interface ResumeFlags extends JobFlags, Amendment {
  allow?: string[];
  network?: boolean;
  verify?: string;
  dryRun?: boolean;
  maxAttempts?: number;
  as?: string;
}

export function define(command: Command): void {
  command
    .description("run what is unfinished, under the same deadline; prints JSON to a pipe")
    .argument("<session>")
    .argument("[tasks...]", "only these, whatever their attempts so far")
    .option("-m, --message <text>", "continue the conversation with these words, even if the task has completed")
    .addOption(new Option("--permissions <tier>", "what the agent may do from now on").choices(PERMISSIONS))
    .option("--allow <command>", "one more shell command that the agent may run; repeatable", repeatable)
    .option("--network", "open the network in the vendor's sandbox from now on")
    .option("--verify <command>", "the task's check from now on")
    .option("--vendor <name>", "the agent CLI from now on")
    .option("--dry-run", "show what would be reused, run or left")
    .option(
      "--max-attempts <n>",
      "per task, the first included (default: 3, or retries + 1)",
      wholeNumber(1, Number.MAX_SAFE_INTEGER),
    )
    .option("--as <id>", "carry the work over to a new session, with a new budget");
  addReportOptions(addCapOptions(addBudgetOptions(command)));
  onRun(
    command,
    [
      "oma agent resume release-7",
      "oma agent resume release-7 api -m 'Use the existing logger'",
      "oma agent resume release-7 --as release-8 --timeout 30m",
    ],
    resumeCommand,
  );
}

async function resumeCommand(flags: ResumeFlags, sessionId: string, named: string[]): Promise<number> {
  const { as, maxAttempts, message, permissions, allow, network, vendor } = flags;
  const amendment = {
    message,
    permissions,
    allow,
    network,
    vendor,
    verify: taskOptionsOf({ verify: flags.verify }).verify,
  };
  const only = named.length > 0 ? named : undefined;
  const ready = prepareResume(
    await configuredSiteOf(flags),
    { sessionId, as, maxAttempts, only, amendment },
    jobObserver,
  );
  if (flags.dryRun) {
    printJson({ sessionId: as ?? sessionId, ok: !ready.decisions.some(isHeldBack), tasks: ready.decisions.map(rowOf) });
    return EXIT.ok;
  }

  const target = as === undefined ? { folder: ready.before.folder } : { id: as };
  const request = { ...openRequest("agent resume", ready.site, flags), ...target };
  const { session, taskIds, decisions, exitCode } = await supervise(request, jobObserver, (session) =>
    resume(session, ready, jobObserver),
  );
  const { tasks } = summarise(session, taskIds);
  const results = new Map(tasks.map(({ id, state, reason }) => [id, { status: state, reason }]));
  const rows = decisions.map((one) => ({ ...rowOf(one), ...(one.status === "ready" && results.get(one.spec.id)) }));
  // A person at a terminal has just read the summary.
  if (flags.json || !isatty(STDOUT)) printJson({ sessionId: session.id, ok: exitCode === EXIT.ok, tasks: rows });
  return exitCode;
}

function rowOf({ spec, status, reason }: Decision): Record<string, string | null> {
  return { taskId: spec.id, agentId: spec.agent ?? null, status, reason };
}
