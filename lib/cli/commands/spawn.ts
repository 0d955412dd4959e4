import type { Command } from "commander";
import { readStandardInput } from "../../config/text-file";
import { OmaError } from "../../errors";
import { prepareSpawn } from "../../operations/spawn";
import { type JobFlags, runAgentJob } from "../agent-job";
import { configuredSiteOf, onRun, openRequest } from "../command";
import { unshield } from "../dashed-text";
import { cliObserver } from "../observer";
import { type AgentFlags, type AttemptFlags, addJobOptions, taskOptionsOf } from "../options";

type SpawnFlags = JobFlags & AgentFlags & AttemptFlags & { taskId?: string };

export function define(command: Command): void {
  command
    .description("run one agent; its answer goes to stdout")
    .argument("<agent>", "a name for the role, such as backend")
    .argument("<prompt>", "text, a file, or - for stdin", unshield)
    .argument("[session]", "the session whose budget to share")
    .argument("[args...]", "after --: more arguments for the vendor's CLI")
    .option("--task-id <id>", "default: the agent's name");
  addJobOptions(command);
  const examples = [
    "oma agent spawn backend 'Add the /health route' --timeout 20m --verify 'npm test' --retries 2",
    "oma agent spawn docs prompts/docs.md release-7 --vendor codex --isolation worktree",
    "oma agent spawn qa 'Run the tests' -- --max-turns 20",
  ];
  onRun(command, examples, spawn);
}

async function spawn(
  flags: SpawnFlags,
  agent: string,
  prompt: string,
  third: string | undefined,
  rest: string[],
): Promise<number> {
  const {
    operands: [sessionId = flags.sessionId, surplus],
    args,
  } = splitOffArgs(third === undefined ? [] : [third, ...rest]);
  if (surplus !== undefined)
    throw new OmaError(`too many arguments: ${JSON.stringify(unshield(surplus))}; the vendor's own go after --`);
  if (sessionId !== (flags.sessionId ?? sessionId))
    throw new OmaError(`two sessions are named: ${sessionId} and ${flags.sessionId}`);
  const site = await configuredSiteOf(flags);
  const given = prompt === "-" ? { prompt: readStandardInput() } : { task: prompt };
  const draft = { id: flags.taskId, agent, args, ...given };
  const request = { sessionId, draft, options: taskOptionsOf(flags), land: flags.land ? {} : undefined };
  const job = await prepareSpawn(site, request, cliObserver);
  return runAgentJob(openRequest("agent spawn", site, { ...flags, sessionId }), job, flags);
}

/** The words after `--` are the vendor's, unless the agent or the prompt is among them, as in `spawn a -- -text s`. */
function splitOffArgs(afterPrompt: string[]): { operands: string[]; args?: string[] } {
  const dashes = process.argv.indexOf("--");
  const count = dashes < 0 ? 0 : process.argv.length - dashes - 1;
  if (count === 0 || count > afterPrompt.length) return { operands: afterPrompt };
  return { operands: afterPrompt.slice(0, -count), args: afterPrompt.slice(-count).map(unshield) };
}
