// A dollar cap cannot hold over a model that has no price, so oma does not run one under such a cap.
import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import { findProgram } from "../../process/program";
import type { Session } from "../../session/session";
import { bareModel } from "../../vendors/models";
import { PriceList } from "../../vendors/prices";
import { findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";
import { settingsFor } from "../input/agent-settings";
import { withoutSuppliedFolders } from "../input/under-review";
import { UNNAMED_MODEL } from "./meter";
import { variantsOf } from "./variants";

const CONFIG = ".agents/oma-config.yaml";
const RATES = "{input: DOLLARS, output: DOLLARS, cache_read: DOLLARS, cache_write: DOLLARS}";

/** Throws, with the lines to add, if a dollar cap binds the session and a task's model is known to have no price. */
export async function refuseUnpricedModels(session: Session, specs: TaskSpec[]): Promise<void> {
  if (session.quotas.lowest("costUsd") === undefined) return;
  const { prices: configured, vendorCommands } = session.site.config;
  const prices = new PriceList(configured);
  const asked = new Set<string>();
  const models = new Set<string>();
  // Another machine has settings of its own, and the oma there does the asking.
  for (const spec of specs.flatMap(variantsOf).filter(({ runner }) => runner === undefined)) {
    for (const name of spec.vendors ?? []) {
      const question = JSON.stringify([name, settingsFor(spec, name), spec.env, spec.workspace]);
      const model = asked.has(question) ? undefined : foreseeModel(session, spec, findVendor(name, vendorCommands));
      asked.add(question);
      if (model !== undefined && !prices.findConfigured(model)) models.add(model);
    }
  }
  if (models.size > 0) await prices.loadLibrary();
  const unpriced = [...models].filter((model) => !prices.find(model));
  if (unpriced.length === 0) return;
  const advice = `Add the prices, in dollars for a million tokens, to ${CONFIG}:`;
  const lines = unpriced.map((model) => `    ${priceEntry(model)}`);
  throw new OmaError(
    [`a dollar cap cannot hold: no price is known for ${unpriced.join(", ")}. ${advice}`, "  prices:", ...lines].join(
      "\n",
    ),
  );
}

/** On one line, for a model that has turned up in the middle of a run. */
export function describeUnpriced(models: string[]): string {
  const named = models.filter((model) => model !== UNNAMED_MODEL);
  const entries = named.map(priceEntry).join(", ");
  const advice = entries ? `add to ${CONFIG}, for a million tokens: prices: {${entries}}` : "name it with --model";
  return `no price is known for ${models.join(", ")}; ${advice}`;
}

function foreseeModel(session: Session, spec: TaskSpec, vendor: Vendor): string | undefined {
  const inherited = { ...session.trees.environment.variables, ...spec.env };
  const path = spec.permissions === "read-only" ? withoutSuppliedFolders(inherited, [spec.workspace]) : {};
  const site = { cwd: spec.workspace, env: { ...inherited, ...path } };
  const { model, args } = settingsFor(spec, vendor.name);
  const command = session.site.config.vendorCommands[vendor.name];
  const program = command ? undefined : findProgram(vendor.program, site.cwd, site.env);
  return vendor.foreseeModel?.({ ...site, model, args: [...(command ?? []), ...args], program });
}

function priceEntry(model: string): string {
  const name = bareModel(model);
  return `${/^[a-z][\w.-]*$/i.test(name) ? name : JSON.stringify(name)}: ${RATES}`;
}
