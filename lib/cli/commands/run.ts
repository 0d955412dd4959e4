import type { Command } from "commander";
import { type Connection, runCommand } from "../../operations/run";
import type { Sharing } from "../../process/keeper";
import { foregroundSharing } from "../../process/terminal";
import type { Session } from "../../session/session";
import type { Verdict } from "../../tasks/run/verdict";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { describeIncident, ownTaskOf } from "../event-lines";
import { cliObserver } from "../observer";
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
  const sharing = unlessEmpty(foregroundSharing());
  const options = taskOptionsOf(flags);
  const connect = async (session: Session): Promise<Connection> => {
    reportIncidents(session);
    const relay = options.idle_timeout_seconds ? new (await import("../relay")).Relay(session) : undefined;
    return { sharing, stdio: relay?.stdio ?? (() => ({})), finish: relay && (() => relay.finish()) };
  };
  const request = openRequest("run", await configuredSiteOf(flags), flags);
  const { exitCode, verdict, checkOutput } = await runCommand({ ...request, argv, options, connect }, cliObserver);
  if (verdict) printLines(explain(verdict, checkOutput), STDERR);
  return exitCode;
}

function unlessEmpty(sharing: Sharing): Sharing | undefined {
  return sharing.terminal || sharing.descriptors.length > 0 ? sharing : undefined;
}

function reportIncidents(session: Session): void {
  session.journal.listeners.add((event) => {
    const incident = describeIncident(event);
    if (incident && ownTaskOf(event, session)) say(incident);
  });
}

/** A command that fails by itself has had its own say. */
function explain(verdict: Verdict, checkOutput: string): string[] {
  if (verdict.outcome === "completed" || verdict.cause === "exit") return [];
  return [...(checkOutput ? [checkOutput] : []), `oma: ${verdict.reason}`];
}
