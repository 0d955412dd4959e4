// commander needs node:child_process only for external subcommands, which oma has none of, and it is slow to load.
import type { Plugin } from "rolldown";

const PATCHED_FILE = /commander[/\\]lib[/\\]command\.js$/;
const SLOW_IMPORT = "require('node:child_process')";
const ADVICE = "Adapt scripts/build/commander-patch.ts to this version of commander";

export const withoutCommandersChildProcess: Plugin = {
  name: "without-commanders-child-process",
  transform: { filter: { id: PATCHED_FILE }, handler: dropSlowImport },
};

export function dropSlowImport(code: string): string {
  const parts = code.split(SLOW_IMPORT);
  if (parts.length !== 2) throw new Error(`commander no longer has exactly one ${SLOW_IMPORT}. ${ADVICE}`);
  return parts.join("undefined");
}

/** A plugin whose filter matches no file is never called, so it cannot complain by itself. */
export function requirePatchedCommander(moduleIds: string[]): void {
  if (!moduleIds.some((id) => PATCHED_FILE.test(id))) throw new Error(`commander has no lib/command.js. ${ADVICE}`);
}
