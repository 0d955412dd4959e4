import type { Command } from "commander";
import { workDetached } from "../../operations/detach";
import { jobObserver, summarise } from "../agent-job";
import { onRun } from "../command";

export function define(command: Command): void {
  onRun(command.description("the process that --no-wait leaves working"), [], async () => {
    const { session, taskIds, exitCode } = await workDetached(jobObserver);
    summarise(session, taskIds);
    return exitCode;
  });
}
