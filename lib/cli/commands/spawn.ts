import type { Command } from "commander";
import { readStandardInput } from "../../config/text-file";
import { OmaError } from "../../errors";
import type { Draft } from "../../tasks/input/draft";
import { prepareJob } from "../../tasks/input/prepare";
import { type JobFlags, runAgentJob, surroundingsOf } from "../agent-job";
import { onRun } from "../command";
import { unshield } from "../dashed-text";
import { type AgentFlags, type AttemptFlags, addJobOptions, taskOptionsOf } from "../options";
import { loadSetting } from "../supervise";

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
  const setting = await loadSetting(flags);
  const given = prompt === "-" ? { prompt: readStandardInput() } : { task: prompt };
  const drafts: Draft[] = [{ id: flags.taskId, agent, ...given }];
  const job = await prepareJob(
    { drafts, settings: {} },
    taskOptionsOf(flags),
    surroundingsOf(setting, sessionId),
    () => agent,
  );
  return runAgentJob("agent spawn", setting, { ...flags, sessionId }, job, { own: true });
}
