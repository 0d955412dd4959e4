import type { Command } from "commander";
import { onRun } from "../command";
import { workDetached } from "../detach";

export function define(command: Command): void {
  onRun(command.description("the process that --no-wait leaves working"), [], workDetached);
}
