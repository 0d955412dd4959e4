import { loadConfig } from "../../lib/config/load";
import { Sandbox } from "../support/sandbox";

export const SEEDED = { seed: 20_300_131, numRuns: 300 };

/** Gives a function that reads its text as a config. */
export function configReader() {
  const box = new Sandbox();
  return (text) => loadConfig([box.write("oma-config.yaml", text)]);
}
