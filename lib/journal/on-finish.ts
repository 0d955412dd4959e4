import type { TreeRecord } from "./trees";

/** `on_finish` is the one command that belongs to no task. It starts after a stop, so that stop must leave it alone. */
export function isOnFinish({ start }: TreeRecord): boolean {
  return start.step === "command" && start.task === undefined;
}
