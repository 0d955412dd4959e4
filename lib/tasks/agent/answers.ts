import { createLogFile, sizeOf } from "../../session/logs";
import type { AgentRun } from "./agent-run";

/** Returns the file that holds the run's final answer, if it gave one. `path` is where to write it. */
export function keepAnswer({ vendor, log, progress: { answer } }: AgentRun, path: string): string | undefined {
  if (!vendor.createReader) return sizeOf(log) > 0 ? log : undefined;
  if (answer === undefined) return undefined;
  createLogFile(path, answer);
  return path;
}

/** What the next vendor is told of a run that could not finish. */
export function describeHandover({ vendor, progress: { steps } }: AgentRun): string {
  const list = steps.map((step) => `\n- ${step.replace(/\s+/g, " ")}`).join("");
  return (
    `Another agent (${vendor.name}) began this task and could not finish it. Its changes are still in the workspace: ` +
    `see what is already done, and go on from there.${list && ` The last things that it said and did were:${list}`}`
  );
}
