import type { CallSite } from "../../config/call-site";
import type { RunnerConfig } from "../../config/runners";
import type { Address } from "../../journal/remote";
import { ask } from "../ask";
import { isInstalled, type TetheredCall } from "../tethered";
import { docker, podman } from "./container";
import type { Client, Engine } from "./engine";
import { kubernetes } from "./kubernetes";
import { slurm } from "./slurm";
import { ssh } from "./ssh";

const CLIENT_PATIENCE_MS = 30_000;

export const ENGINES: Record<Address["engine"], Engine> = { docker, podman, ssh, slurm, kubernetes };

/** Where the runner's jobs go, as seen from `site` now. Throws if the engine cannot be reached. */
export async function locateRunner(runner: RunnerConfig, site: CallSite, signal?: AbortSignal): Promise<Address> {
  const engine = engineOf(runner, site);
  const set = ENGINES[engine].variables.flatMap((name) => (site.variables[name] ? [[name, site.variables[name]]] : []));
  const address = { engine, variables: Object.fromEntries(set), path: runner.path ?? [] };
  return { ...address, ...(await ENGINES[engine].locate(clientFor(address, site, signal), runner, site)) };
}

export function clientFor(address: Address, site: CallSite, signal?: AbortSignal): Client {
  const engine = ENGINES[address.engine];
  const visible = Object.entries(site.variables).filter(([name]) => !engine.hiddenVariables?.test(name));
  const variables = Object.fromEntries([
    ...visible,
    ...engine.variables.map((name) => [name, address.variables[name]]),
  ]);
  const invocation = (argv: string[]): TetheredCall => ({ argv, cwd: site.cwd, variables });
  return {
    invocation,
    ask: async (argv, input) =>
      String(await ask({ ...invocation(argv), input, signal, patienceMs: CLIENT_PATIENCE_MS })),
  };
}

function engineOf(runner: RunnerConfig, site: CallSite): Address["engine"] {
  if (runner.container) {
    return (
      runner.container.engine ?? (!isInstalled("docker", site) && isInstalled("podman", site) ? "podman" : "docker")
    );
  }
  if (runner.slurm) return "slurm";
  return runner.kubernetes ? "kubernetes" : "ssh";
}
