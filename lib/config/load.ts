import type { Config } from "./config";

/** The parser is loaded only if there is a file. */
export async function loadConfig(files: string[]): Promise<Config> {
  const empty: Config = {
    files,
    spare: [],
    quotaCap: {},
    agentModels: {},
    vendorCommands: {},
    prices: {},
    runners: {},
  };
  if (files.length === 0) return empty;
  return (await import("./config-file")).readConfig(empty);
}
