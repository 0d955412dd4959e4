export interface QuotaCap {
  spawnCount?: number;
  tokens?: number;
  costUsd?: number;
  perVendor?: Record<string, number>;
  interrupt?: boolean;
}

export interface Config {
  /** The files that it was read from. */
  files: string[];
  defaultCli?: string;
  timeoutSeconds?: number;
  deadline?: number;
  graceSeconds?: number;
  reserveSeconds?: number;
  spare: string[];
  quotaCap: QuotaCap;
  agentModels: Record<string, string>;
  vendorCommands: Record<string, string[]>;
}

/** Later files overlay earlier ones. The parser is loaded only if there is a file. */
export async function loadConfig(files: string[]): Promise<Config> {
  const empty: Config = { files, spare: [], quotaCap: {}, agentModels: {}, vendorCommands: {} };
  if (files.length === 0) return empty;
  const { overlayConfig } = await import("./config-file");
  return files.reduce(overlayConfig, empty);
}
