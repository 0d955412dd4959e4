// What ties a process to the user's login on Windows: its console, and the job that it was started in.
import type { Sharing } from "../keeper";
import { native } from "../native";
import { windowsAddon } from "./addon";

/**
 * For a command that inherits oma's stdio. A console's handles work only for a process that is on that console, so a
 * hidden console of the command's own would swallow its output and never give it input.
 */
export function sharingOfConsole(): Sharing | undefined {
  const needsConsole = process.platform === "win32" && native().terminalUse() === "in-use";
  return needsConsole ? { terminal: true, descriptors: [] } : undefined;
}

/** Comes before a detached spawn. OpenSSH kills a login's whole job at logout, and Node's `detached` stays in it. */
export function letChildrenOutliveLogin(): void {
  if (process.platform === "win32") windowsAddon().letChildrenLeaveJob();
}
