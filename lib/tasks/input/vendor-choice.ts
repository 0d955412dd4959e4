import type { Config } from "../../config/config";
import type { TaskSpec } from "../../journal/task-spec";
import { vendorOfModel } from "../../vendors/registry";
import type { Draft } from "./draft";

const DEFAULT_VENDOR = "claude";

/** The vendor that was asked for, else the model's provider, else `default_cli`, else Claude Code. */
export function chooseVendors(draft: Draft, config: Config): Pick<TaskSpec, "vendors" | "model"> {
  const configured = Object.entries(config.agentModels).find(([agent]) => agent === draft.agent)?.[1];
  const providerOf = (model: string | undefined): string | undefined => model && vendorOfModel(model);
  const vendor =
    draft.vendor ?? providerOf(draft.model) ?? providerOf(configured) ?? config.defaultCli ?? DEFAULT_VENDOR;
  const spell = (name: string): string => (Object.hasOwn(config.vendorCommands, name) ? name : name.toLowerCase());
  // The config's model is no use to another provider's CLI.
  const fits = (providerOf(configured) ?? spell(vendor)) === spell(vendor);
  return {
    vendors: [...new Set([vendor, ...(draft.fallback_vendors ?? [])].map(spell))],
    model: draft.model ?? (fits ? configured : undefined),
  };
}
