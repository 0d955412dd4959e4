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
    .option("--task-id <id>", "default: the agent's name");
  addJobOptions(command);
  const examples = [
    "oma agent spawn backend 'Add the /health route' --timeout 20m --verify 'npm test' --retries 2",
    "oma agent spawn docs prompts/docs.md release-7 --vendor codex --isolation worktree",
  ];
  onRun(command, examples, spawn);
}

async function spawn(flags: SpawnFlags, agent: string, prompt: string, sessionId = flags.sessionId): Promise<number> {
  if (sessionId !== (flags.sessionId ?? sessionId))
    throw new OmaError(`two sessions are named: ${sessionId} and ${flags.sessionId}`);
  const site = await configuredSiteOf(flags);
  const given = prompt === "-" ? { prompt: readStandardInput() } : { task: prompt };
  const draft = { id: flags.taskId, agent, ...given };
  const request = { sessionId, draft, options: taskOptionsOf(flags), land: flags.land ? {} : undefined };
  const job = await prepareSpawn(site, request, cliObserver);
  return runAgentJob(openRequest("agent spawn", site, { ...flags, sessionId }), job, flags);
}
