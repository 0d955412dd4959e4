import type { ConfiguredSite } from "../../config/call-site";
import type { TaskSpec } from "../../journal/task-spec";
import { vendorOfModel } from "../../vendors/registry";
import { isSupplied } from "./under-review";

/** Fills in the keys that an agent's task leaves out from `agents.<name>` in the config. */
export function withAgentSettings(spec: TaskSpec, site: ConfiguredSite): TaskSpec {
  const { agent = "", vendors = [] } = spec;
  const { launchSettings, agentModels } = site.config;
  const own = launchSettings?.agents.get(agent) ?? {};
  const args = spec.args ?? (isSupplied(own.argsFile, spec, site) ? undefined : own.args);
  // The config's arguments go with the config's model, whichever vendor the task asks for.
  const configured = spec.args ? undefined : vendorOfModel(String(agentModels[agent]));
  return {
    ...spec,
    args,
    argsVendor: args && (configured ?? vendors[0]),
    allow: spec.allow ?? (own.allow === undefined ? undefined : [own.allow].flat()),
    network: spec.network ?? own.network,
  };
}

/** A model and arguments are written for one CLI, so a fallback gets neither. */
export function settingsFor(spec: TaskSpec, vendor: string): { model?: string; args: string[] } {
  const { vendors: [first] = [], argsVendor = first, model, args = [] } = spec;
  return { model: vendor === first ? model : undefined, args: vendor === argsVendor ? args : [] };
}
