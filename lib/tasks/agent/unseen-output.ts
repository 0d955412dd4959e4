import { join } from "node:path";
import { NO_USAGE, usageBeyond } from "../../journal/usage";
import { attemptFile, nameInSession } from "../../session/logs";
import type { Session } from "../../session/session";
import { findVendor } from "../../vendors/registry";
import { AgentStream } from "./agent-stream";
import { judgeAgent } from "./agent-verdict";
import { keepAnswer } from "./answers";
import { RunAccount } from "./run-account";

/**
 * A crashed oma may have died before it saw the conversation's id, the latest usage, or that the agent had finished.
 * `ranIn` is the session in which the agent ran, if the task has been carried over from there.
 */
export async function readUnseenOutput(
  session: Session,
  id: string,
  ranIn: Pick<Session, "folder" | "state"> = session,
): Promise<void> {
  const task = ranIn.state.tasks.get(id);
  const tree = task?.trees.findLast(({ start }) => start.step !== "git");
  if (!task || task.worked || task.finish || tree?.start.vendor === undefined || tree.start.log === undefined) return;
  const { spec, conversation } = task;
  const { start, end, usage: recorded = NO_USAGE } = tree;
  const vendor = findVendor(tree.start.vendor, session.site.config.vendorCommands);
  const log = join(ranIn.folder, tree.start.log);
  const earlier = usageBeyond(conversation?.charged ?? NO_USAGE, recorded);
  const account = new RunAccount({ session, spec, vendor, earlier, recorded });
  const env = { ...session.trees.environment.variables, ...spec.env };
  const stream = new AgentStream({ vendor, log, account, cwd: spec.workspace, env, since: start.at });
  await stream.finish(session.scope);

  const wasOnPresentTask = start.at >= Math.max(task.startedAt ?? Infinity, task.amendedAt ?? 0);
  if (!wasOnPresentTask || end?.exitCode !== 0 || end.stop !== undefined) return;
  const run = { vendor, log, progress: stream.progress, result: { started: true, exitCode: 0, survivors: [] } };
  if (judgeAgent(run).verdict.outcome !== "completed") return;
  const answer = keepAnswer(run, attemptFile(session.folder, id, start.attempt ?? task.attempts, "answer.md"));
  session.ledger.record({ type: "worked", skippable: true, task: id, answer: nameInSession(session.folder, answer) });
}
