import type { Command } from "commander";
import { findProject, type Project } from "../config/project";
import { findSessionFolder } from "../journal/store/locations";
import type { ProjectFlags } from "./options";

/** What each file in commands/ exports. */
export interface CommandModule {
  define(command: Command): void;
}

/** Sets what a command does. The action gives the exit code. */
export function onRun<Flags, Operands extends unknown[]>(
  command: Command,
  examples: string[],
  action: (flags: Flags, ...operands: Operands) => Promise<number> | number,
): void {
  command.addHelpText("after", () => `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
  command.action(async () => {
    process.exitCode = await action(command.optsWithGlobals() as Flags, ...(command.processedArgs as Operands));
  });
}

export function projectOf(flags: ProjectFlags): Project {
  return findProject(process.cwd(), flags.projectRoot);
}

export function folderOfSession(flags: ProjectFlags, id: string): string {
  return findSessionFolder(projectOf(flags), id);
}
