import type { LaunchSettings } from "./launch-settings";
import type { ConfiguredPrice } from "./prices";
import type { Routing } from "./routing";
import type { RunnerConfig } from "./runners";

export interface QuotaCap {
  spawnCount?: number;
  tokens?: number;
  costUsd?: number;
  perVendor?: Record<string, number>;
  usagePercent?: number;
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
  /** By model. */
  prices: Record<string, ConfiguredPrice>;
  onFinish?: { command: string | string[]; file: string };
  agentModels: Record<string, string>;
  vendorCommands: Record<string, string[]>;
  launchSettings?: LaunchSettings;
  routing?: Routing;
  runners: Record<string, RunnerConfig>;
}
