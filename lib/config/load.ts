import type { Config } from "./config";

/** Later files overlay earlier ones. The parser is loaded only if there is a file. */
export async function loadConfig(files: string[]): Promise<Config> {
  const empty: Config = { files, spare: [], quotaCap: {}, agentModels: {}, vendorCommands: {}, runners: {} };
  if (files.length === 0) return empty;
  const { overlayConfig } = await import("./config-file");
  return files.reduce(overlayConfig, empty);
}
