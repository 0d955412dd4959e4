import { type Command, Option } from "commander";
import { landingStatus } from "../../inspect/landing";
import type { Landing } from "../../journal/landing";
import { type LandResult, land } from "../../operations/land";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { cliObserver } from "../observer";
import { addBudgetOptions, addCapOptions, addReportOptions, type BudgetFlags, type ReportFlags } from "../options";
import { printJson, printLines } from "../output";
import { table } from "../plain-text";
import { explainLanding, outputOf } from "../summary/landing";

interface LandFlags extends BudgetFlags, ReportFlags {
  into?: string;
  verify?: string;
  onConflict?: "block" | "agent";
  squash?: boolean;
  dryRun?: boolean;
}

export function define(command: Command): void {
  command
    .description("merge the completed work, check the result, and move a branch to it")
    .argument("<session>")
    .argument("[tasks...]", "only these, and what they need")
    .option("--into <branch>", "where to land (default: the branch that is checked out)")
    .option("--verify <command>", "must pass on the merged result (default: the tasks' own checks)")
    .addOption(
      new Option("--on-conflict <who>", "with agent, an agent resolves a conflict").choices(["block", "agent"]),
    )
    .option("--squash", "one commit for each task")
    .option("--dry-run", "show what would merge; run no check and change nothing");
  addReportOptions(addCapOptions(addBudgetOptions(command)));
  const examples = ["oma agent land release-7", "oma agent land release-7 api --into develop --verify 'npm test'"];
  onRun(command, examples, landCommand);
}

async function landCommand(flags: LandFlags, id: string, tasks: string[]): Promise<number> {
  const { into, verify, onConflict, squash, dryRun = false } = flags;
  const opening = { ...openRequest("agent land", await configuredSiteOf(flags), flags), id };
  const result = await land(opening, { tasks, into, verify, onConflict, squash, dryRun }, cliObserver);
  const { sessionId, landings, exitCode } = result;
  if (flags.json) printJson({ sessionId, dryRun, exitCode, tasks: landings.map(rowOf) });
  else printLines([...describeLandings(landings, dryRun), ...(dryRun ? [] : describeNextStep(result))]);
  return exitCode;
}

function rowOf(landing: Landing): Record<string, string | null> {
  return { id: landing.task, ...landingStatus(landing), output: landing.log ? outputOf(landing.log) : null };
}

function describeLandings(landings: Landing[], dryRun: boolean): string[] {
  const accounts = landings.map((landing) => explainLanding(landingStatus(landing)));
  const wordFor = ({ status, commit }: Landing): string =>
    dryRun && status === "landed" && !commit ? "would merge" : status;
  const heads = table(landings.map((landing, index) => [landing.task, wordFor(landing), accounts[index]?.[0] ?? ""]));
  return heads.flatMap((head, index) => [head, ...(accounts[index] ?? []).slice(1).map((line) => `    ${line}`)]);
}

function describeNextStep({ sessionId, landings }: LandResult): string[] {
  if (landings.some(({ status }) => status === "conflict")) {
    return [
      "To resolve a conflict, merge the target in the task's worktree and land again, or add --on-conflict agent",
    ];
  }
  return landings.some(({ commit }) => commit) ? [`To clear what has landed: oma agent prune ${sessionId}`] : [];
}
