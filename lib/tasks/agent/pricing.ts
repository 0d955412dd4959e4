// A dollar cap cannot hold over a model that has no price, so oma does not run one under such a cap.
import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Session } from "../../session/session";
import { bareModel } from "../../vendors/models";
import { PriceList } from "../../vendors/prices";
import { findVendor } from "../../vendors/registry";
import { settingsFor } from "../input/agent-settings";
import { expectedModel, modelToPrice } from "./expected-model";
import { UNNAMED_MODEL } from "./meter";
import { variantsOf } from "./variants";

const CONFIG = ".agents/oma-config.yaml";
const RATES = "{input: DOLLARS, output: DOLLARS, cache_read: DOLLARS, cache_write: DOLLARS}";
const NAME_IT = `name the model with --model or in the CLI's settings, and give "prices" in ${CONFIG} if it is new`;

/** Throws, with the lines to add, if a dollar cap binds the session and a task's model is known to have no price. */
export async function refuseUnpricedModels(session: Session, specs: TaskSpec[]): Promise<void> {
  if (session.quotas.lowest("costUsd") === undefined) return;
  const prices = new PriceList(session.site.config.prices);
  const models = [...(await foreseeModels(session, specs))].filter((model) => !prices.findConfigured(model));
  if (models.length > 0) await prices.loadLibrary();
  const unpriced = models.filter((model) => !prices.find(model));
  if (unpriced.length === 0) return;
  const entries = priceEntries(unpriced);
  // Not indented, so that the lines can be added to the config as they stand.
  const lines = [
    `add these lines to ${CONFIG}, with the dollars for a million tokens:`,
    "prices:",
    ...entries.map((entry) => `  ${entry}`),
  ];
  throw new OmaError(explain(unpriced, entries.length > 0 ? lines.join("\n") : NAME_IT));
}

/** On one line, for a model that has turned up in the middle of a run. */
export function describeUnpriced(models: string[]): string {
  return explain(models, adviseOnPrices(models));
}

export function adviseOnPrices(models: string[]): string {
  const entries = priceEntries(models).join(", ");
  return entries ? `add to ${CONFIG}, for a million tokens: prices: {${entries}}` : NAME_IT;
}

async function foreseeModels(session: Session, specs: TaskSpec[]): Promise<Set<string>> {
  const asked = new Set<string>();
  const models = new Set<string>();
  // Another machine has settings of its own, and the oma there does the asking.
  for (const spec of specs.flatMap(variantsOf).filter(({ runner }) => runner === undefined)) {
    for (const name of spec.vendors ?? []) {
      const question = JSON.stringify([name, settingsFor(spec, name), spec.env, spec.workspace]);
      if (asked.has(question)) continue;
      asked.add(question);
      const vendor = findVendor(name, session.site.config.vendorCommands);
      const foreseen = await modelToPrice(session, spec, vendor);
      if (foreseen !== undefined) models.add(foreseen);
      // A run that was started alike has shown what the CLI makes of these settings.
      const earlier = session.state.unpricedRuns.get(name);
      if (earlier && earlier.asked === expectedModel(session, spec, vendor))
        for (const model of earlier.models) models.add(model);
    }
  }
  return models;
}

function explain(models: string[], advice: string): string {
  return `a dollar cap cannot hold: no price is known for ${models.join(", ")}; ${advice}`;
}

function priceEntries(models: string[]): string[] {
  const names = new Set(models.filter((model) => model !== UNNAMED_MODEL).map(bareModel));
  return [...names].map((name) => `${/^[a-z][\w.-]*$/i.test(name) ? name : JSON.stringify(name)}: ${RATES}`);
}
