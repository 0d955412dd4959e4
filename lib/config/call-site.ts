import type { Variables } from "../process/environment";
import type { Config } from "./config";
import { loadConfig } from "./load";
import { findProject, type Project } from "./project";

/** Where an operation was asked for. Only the fronts read the process's own folder and environment. */
export interface CallSite {
  cwd: string;
  variables: Variables;
  project: Project;
}

export interface ConfiguredSite extends CallSite {
  config: Config;
}

export function locateSite(cwd: string, variables: Variables, projectRoot?: string): CallSite {
  return { cwd, variables, project: findProject(cwd, projectRoot) };
}

export async function configureSite(site: CallSite): Promise<ConfiguredSite> {
  return { ...site, config: await loadConfig(site.project.configFiles) };
}
