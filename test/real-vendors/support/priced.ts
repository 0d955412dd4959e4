import { CONFIGURED_PRICES } from "./bill";
import { CLIS } from "./clis";
import { Project } from "./project";

export function pricedProject() {
  const project = new Project();
  project.config({ prices: CONFIGURED_PRICES });
  return project;
}

/** Claude Code keeps its default model, which is newer than the price library. */
export const modelOf = (vendor) => (vendor === "qwen" ? CLIS.qwen.model : undefined);
export const flagsFor = (vendor) => ["--permissions", "full", ...(modelOf(vendor) ? ["--model", modelOf(vendor)] : [])];
