import { type Command, Option } from "commander";
import { formatInstant } from "../../config/time";
import { EXIT, OmaError } from "../../errors";
import { exitCodeOf } from "../../journal/stops";
import { findSessionFolder } from "../../journal/store/locations";
import type { OpenRequest } from "../../session/open";
import type { Session } from "../../session/session";
import { onRun } from "../command";
import { describeBudget } from "../messages";
import { addBudgetOptions, addReportOptions, type BudgetFlags, type ReportFlags } from "../options";
import { printJson, printLines, say } from "../output";
import { loadSetting, openRequest, supervise } from "../supervise";

/** Session ids and times hold no quote or space. dotenv has no quotes, because Docker and CI would keep them. */
const FORMATS = {
  shell: (name: string, value: string): string => `export ${name}='${value}'`,
  powershell: (name: string, value: string): string => `$env:${name} = '${value}'`,
  dotenv: (name: string, value: string): string => `${name}=${value}`,
};

type EnvFlags = BudgetFlags & ReportFlags & { format: keyof typeof FORMATS };

export function define(command: Command): void {
  command
    .description("print a session's deadline as variables, for other hosts, containers and CI jobs")
    .argument("<session>", "with a budget, it is opened if it is new")
    .addOption(
      new Option("--format <format>", "how to set them")
        .choices(Object.keys(FORMATS))
        .default("shell")
        .conflicts("json"),
    );
  const examples = [
    'budget=$(oma agent env nightly --timeout 30m) && eval "$budget"',
    'ssh builder "$(oma agent env nightly); oma run -- make"',
    'oma agent env nightly --format dotenv >>"$GITHUB_ENV"',
  ];
  onRun(addReportOptions(addBudgetOptions(command)), examples, env);
}

async function env(flags: EnvFlags, sessionId: string): Promise<number> {
  const request = openRequest("agent env", await loadSetting(flags), { ...flags, sessionId });
  const folder = bringsBudget(request) ? undefined : findSessionFolder(request.project, sessionId);
  const { exitCode } = await supervise({ ...request, folder }, async (session) => {
    const stop = session.poll();
    // Printed for a closed session too: `eval` ignores the exit code, and no variable would mean no limit.
    const variables = { OMA_SESSION_ID: session.id, OMA_EXECUTION_DEADLINE: formatInstant(endOf(session)) };
    if (flags.json) printJson(variables);
    else printLines(Object.entries(variables).map(([name, value]) => FORMATS[flags.format](name, value)));
    say(stop ? `session ${session.id} has no time left: ${stop.detail}` : describeBudget(session));
    return stop ? exitCodeOf(stop) : EXIT.ok;
  });
  return exitCode;
}

function bringsBudget({ timeoutSeconds, deadline, config }: OpenRequest): boolean {
  const inherited = process.env.OMA_EXECUTION_DEADLINE || undefined;
  return (timeoutSeconds ?? deadline ?? config.timeoutSeconds ?? config.deadline ?? inherited) !== undefined;
}

function endOf(session: Session): number {
  const { scope, state } = session;
  if (scope.stop) return Math.min(scope.deadline, state.stop?.at ?? session.now());
  if (Number.isFinite(scope.deadline)) return scope.deadline;
  throw new OmaError(`session ${session.id} has no deadline to share; give it one with --timeout or --deadline`);
}
