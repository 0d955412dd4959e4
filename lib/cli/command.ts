import type { Command } from "commander";
import { type CallSite, type ConfiguredSite, configureSite, locateSite } from "../config/call-site";
import { findSessionFolder } from "../journal/store/locations";
import type { OpenRequest } from "../session/open";
import { type BudgetFlags, budgetOf, type ProjectFlags } from "./options";
import { say } from "./output";
import { workingFolder } from "./working-folder";

export type CreateProgram = (words: string[]) => Promise<Command>;

/** What each file in commands/ exports. */
export interface CommandModule {
  /** `createProgram` is for completion, which asks the other commands what they take. */
  define(command: Command, createProgram: CreateProgram): void;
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

export function siteOf(flags: ProjectFlags): CallSite {
  return locateSite(workingFolder(), process.env, flags.projectRoot);
}

export function configuredSiteOf(flags: ProjectFlags): Promise<ConfiguredSite> {
  const site = siteOf(flags);
  const { distrusted } = site.project;
  if (distrusted) say(`${distrusted} belongs to another user, so its config is not used; --project-root accepts it`);
  return configureSite(site);
}

export function folderOfSession(flags: ProjectFlags, id: string): string {
  return findSessionFolder(siteOf(flags), id);
}

export function openRequest(command: string, site: ConfiguredSite, flags: BudgetFlags): OpenRequest {
  return { site, command, id: flags.sessionId, ...budgetOf(flags) };
}
