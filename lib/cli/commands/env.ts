import { type Command, Option } from "commander";
import { shareBudget } from "../../operations/env";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { describeBudget } from "../messages";
import { cliObserver } from "../observer";
import { addBudgetOptions, addReportOptions, type BudgetFlags, type ReportFlags } from "../options";
import { printJson, printLines, say } from "../output";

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

async function env(flags: EnvFlags, id: string): Promise<number> {
  const request = { ...openRequest("agent env", await configuredSiteOf(flags), flags), id };
  const { session, variables, stop, exitCode } = await shareBudget(request, cliObserver);
  if (flags.json) printJson(variables);
  else printLines(Object.entries(variables).map(([name, value]) => FORMATS[flags.format](name, value)));
  say(stop ? `session ${session.id} has no time left: ${stop.detail}` : describeBudget(session));
  return exitCode;
}
