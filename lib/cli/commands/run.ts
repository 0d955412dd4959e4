import type { Command } from "commander";
import { exitCodeOf } from "../../journal/stops";
import type { Sharing } from "../../process/keeper";
import { resolveCommand } from "../../process/program";
import { foregroundSharing } from "../../process/terminal";
import { readTail } from "../../session/logs";
import type { Session } from "../../session/session";
import { baseSpec } from "../../tasks/input/spec";
import { assignJob } from "../../tasks/run/assignment";
import { exitCodeOfJob, runJob } from "../../tasks/run/engine";
import type { Verdict } from "../../tasks/run/verdict";
import { onRun } from "../command";
import { describeIncident, ownTaskOf } from "../event-lines";
import {
  type AttemptFlags,
  addAttemptOptions,
  addBudgetOptions,
  addProjectOption,
  addSessionOption,
  type BudgetFlags,
  taskOptionsOf,
} from "../options";
import { printLines, STDERR, say } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

const CHECK_OUTPUT_BYTES = 16 * 1024;

export function define(command: Command): void {
  command
    .description("run any command under the budget, in place of `timeout`")
    .argument("<command...>")
    .passThroughOptions();
  addProjectOption(addAttemptOptions(addSessionOption(addBudgetOptions(command))));
  const examples = [
    "oma run --timeout 30m -- claude -p 'Fix the failing test'",
    "oma run --timeout 10m --retries 3 --verify 'npm test' -- ./migrate.sh",
  ];
  onRun(command, examples, run);
}

async function run(flags: BudgetFlags & AttemptFlags, argv: string[]): Promise<number> {
  const sharing = foregroundSharing();
  const setting = await loadSetting(flags);
  const { config } = setting;
  const spec = baseSpec("run", { ...taskOptionsOf(flags), run: argv }, process.cwd(), config);
  resolveCommand(argv, spec.workspace, process.env);

  const request = { ...openRequest("run", setting, flags), disposable: true };
  let explanation: string[] = [];
  const { exitCode } = await supervise(request, async (session) => {
    reportIncidents(session);
    const job = await assignJob(session, { specs: [spec], settings: {}, defaultIds: [spec.id] });
    const relay = spec.idleMs ? new (await import("../relay")).Relay(session) : undefined;
    const wiring = { sharing: unlessEmpty(sharing), stdio: relay?.stdio ?? (() => ({})) };
    const verdicts = await runJob(session, job, { config, wiring });
    const cutShortBy = await relay?.finish();
    explanation = [...verdicts.values()].flatMap(explain);
    return cutShortBy ? exitCodeOf(cutShortBy) : exitCodeOfJob(session, verdicts, { own: true });
  });
  printLines(explanation, STDERR);
  return exitCode;
}

function unlessEmpty(sharing: Sharing): Sharing | undefined {
  return sharing.terminal || sharing.descriptors.length > 0 ? sharing : undefined;
}

function reportIncidents(session: Session): void {
  session.parts.journal.listeners.add((event) => {
    const incident = describeIncident(event);
    if (incident && ownTaskOf(event, session)) say(incident);
  });
}

/** A command that fails by itself has had its own say. */
function explain({ outcome, reason, log, isFromCheck, isOwnFailure }: Verdict): string[] {
  if (outcome === "completed" || isOwnFailure || !reason) return [];
  const output = isFromCheck ? readTail(log, CHECK_OUTPUT_BYTES).trimEnd() : "";
  return [...(output ? [output] : []), `oma: ${reason}`];
}
