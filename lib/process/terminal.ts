import type { Sharing } from "./keeper";
import { native } from "./native";

/** What a command needs to run as if oma were not there. Call it before opening any file. */
export function foregroundSharing(): Sharing {
  return { terminal: native().terminalUse() === "in-use", descriptors: native().inheritedDescriptors() };
}

/** Node resets an ignored SIGHUP before any script runs; all that nohup leaves is a terminal with no stdio on it. */
export function runsUnderNohup(): boolean {
  return native().terminalUse() === "unused";
}

export function saveTerminal(): void {
  native().saveTerminal();
}

export function restoreTerminal(): void {
  native().restoreTerminal();
}
