// Keys that would change a task's vendor, or what its agent does, and that have no effect.
import type { ConfiguredSite } from "../../config/call-site";
import type { TaskSpec } from "../../journal/task-spec";
import { findVendor } from "../../vendors/registry";
import { hasSuppliedCommand, isSupplied } from "./under-review";

const SUPPLIED = "is ignored under read-only, because it comes with the repository";

/** Call it once the task's vendors are known to exist. */
export function noteIgnoredKeys(spec: TaskSpec, site: ConfiguredSite): string[] {
  const { vendors = [], candidates = [] } = spec;
  const names = new Set([vendors, ...candidates.map((candidate) => candidate.vendors ?? [])].flat());
  if (names.size === 0) return [];
  const { agents, ignoredKeys } = site.config.launchSettings ?? {};
  const entries = [`agents.${spec.agent}`, ...[...names].map((name) => `vendors.${name}`)];
  const inConfig = entries.flatMap((entry) => (ignoredKeys?.get(entry) ?? []).map((key) => `${entry}.${key}`));
  return [
    inConfig.length > 0 && `oma ignores ${inConfig.join(", ")} in the config; "args" passes a CLI's own flags`,
    isSupplied(agents?.get(spec.agent ?? "")?.argsFile, spec, site) && `agents.${spec.agent}.args ${SUPPLIED}`,
    ...noteTier(spec),
    ...[...names].flatMap((name) => noteVendor(spec, name, site)),
  ].filter((notice) => notice !== false);
}

function noteTier({ permissions, allow, network }: TaskSpec): (string | false)[] {
  return [
    permissions === "read-only" && Boolean(allow?.length) && '"allow" has no effect under read-only',
    permissions === "read-only" && network === true && '"network" has no effect under read-only',
    permissions === "full" && network === false && '"network: false" has no effect under full, which has no sandbox',
  ];
}

function noteVendor(spec: TaskSpec, name: string, site: ConfiguredSite): (string | false)[] {
  const isGiven = {
    model: spec.model !== undefined && name === spec.vendors?.[0],
    allow: Boolean(spec.allow?.length),
    // Without a sandbox the network is open, as `true` asks.
    network: spec.network === false,
    warn_seconds: Boolean(spec.warnMs),
  };
  const ignored = findVendor(name, site.config.vendorCommands).ignores.filter((key) => isGiven[key]);
  return [
    ...ignored.map((key) => `"${key}" has no effect on ${name}`),
    Boolean(spec.args?.length) && name !== spec.argsVendor && `"args" are for ${spec.argsVendor}, so ${name} gets none`,
    hasSuppliedCommand(spec, name, site) && `vendors.${name}.command ${SUPPLIED}`,
  ];
}
