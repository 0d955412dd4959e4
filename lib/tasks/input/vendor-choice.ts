import type { Config } from "../../config/config";
import type { TaskSpec } from "../../journal/task-spec";
import { BUILT_IN_VENDORS, vendorOfModel } from "../../vendors/registry";
import type { Draft } from "./draft";

const DEFAULT_VENDOR = "claude";
/** A preset's entry for agents that it does not name. */
const CATCH_ALL_AGENT = "orchestrator";

interface Route {
  vendor?: string;
  model?: string;
}

/** The vendor that was asked for, else the model's provider, else `default_cli`, else `model_preset`, else Claude Code. */
export function chooseVendors(draft: Draft, config: Config): Pick<TaskSpec, "vendors" | "model"> {
  const spell = (name: string): string => (Object.hasOwn(config.vendorCommands, name) ? name : name.toLowerCase());
  const [own, preset] = [routeOfAgent(draft, config), routeOfPreset(draft.agent, config)];
  const fallback = config.defaultCli ?? (hasVendor(preset.vendor, config) ? preset.vendor : undefined);
  const vendor = spell(namedVendor(draft, config) ?? fallback ?? DEFAULT_VENDOR);
  // The config's model is no use to another provider's CLI.
  const fitting = [{ vendor, ...own }, preset].find((route) => route.model && spell(route.vendor ?? "") === vendor);
  return {
    vendors: [...new Set([vendor, ...(draft.fallback_vendors ?? []).map(spell)])],
    model: draft.model ?? fitting?.model,
  };
}

/** Says so if the config routes an agent to a vendor that it will not get. */
export function noteUnfollowedRoute(draft: Draft, config: Config): string[] {
  const { preset, vendorByAgent = {} } = config.routing ?? {};
  if (namedVendor(draft, config) !== undefined) return [];
  const [vendor] = chooseVendors(draft, config).vendors ?? [];
  const mapped = entryOf(vendorByAgent, draft.agent);
  const advice = `so ${vendor} runs; to choose, set agents.<id>.model or default_cli, or pass --vendor`;
  if (mapped && mapped.toLowerCase() !== vendor) return [`agent_cli_mapping is not followed, ${advice}`];
  const wanted = routeOfPreset(draft.agent, config).vendor;
  if (preset === undefined || wanted?.toLowerCase() === vendor) return [];
  if (config.defaultCli === undefined) return [`model_preset "${preset}" names no vendor that oma has, ${advice}`];
  return [`default_cli comes before model_preset "${preset}", so ${vendor} runs`];
}

function namedVendor(draft: Draft, config: Config): string | undefined {
  return draft.vendor ?? (draft.model && vendorOfModel(draft.model)) ?? routeOfAgent(draft, config).vendor;
}

function routeOfAgent({ agent }: Draft, config: Config): Route {
  return routeOfModel(entryOf(config.agentModels, agent), config);
}

function routeOfModel(model: string | undefined, config: Config): Route {
  const defined = entryOf(config.routing?.models ?? {}, model);
  if (defined && hasVendor(defined.vendor, config)) return { vendor: defined.vendor, model: defined.model ?? model };
  const vendor = model && vendorOfModel(model);
  return vendor ? { vendor, model } : { model };
}

/** oh-my-agent's own presets are named after their vendor, as `codex` or `codex-only`. */
function routeOfPreset(agent: string | undefined, config: Config): Route {
  const { preset, customPresets = {} } = config.routing ?? {};
  const seen = new Set<string>();
  for (let name = preset; name !== undefined && !seen.has(name); name = entryOf(customPresets, name)?.extends) {
    seen.add(name);
    const custom = entryOf(customPresets, name);
    if (!custom) return { vendor: name.replace(/[-_]only$/i, "") };
    const catchAll = custom.extends === undefined ? entryOf(custom.modelByAgent, CATCH_ALL_AGENT) : undefined;
    const model = entryOf(custom.modelByAgent, agent) ?? catchAll;
    if (model) return routeOfModel(model, config);
  }
  return {};
}

function hasVendor(name: string | undefined, { vendorCommands }: Config): boolean {
  const isBuiltIn = BUILT_IN_VENDORS.some((vendor) => vendor.name === name?.toLowerCase());
  return isBuiltIn || entryOf(vendorCommands, name) !== undefined;
}

/** Never what every object inherits, such as `constructor`. */
function entryOf<Value>(entries: Record<string, Value>, name: string | undefined): Value | undefined {
  return name !== undefined && Object.hasOwn(entries, name) ? entries[name] : undefined;
}
