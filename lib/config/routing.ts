// The keys with which oh-my-agent's users route agents to vendors. They are another tool's, so no shape is an error.
import { entriesOf, valueAt } from "./content";

type ByName<Value> = Record<string, Value | undefined>;

export interface Routing {
  /** `model_preset`. */
  preset?: string;
  customPresets: ByName<{ extends?: string; modelByAgent: ByName<string> }>;
  /** `models`: each names a model of one CLI. */
  models: ByName<{ vendor?: string; model?: string }>;
  /** `agent_cli_mapping`. */
  vendorByAgent: ByName<string>;
}

export function overlayRouting(base: Routing | undefined, content: unknown): Routing {
  const presets = mapValues(valueAt(content, "custom_presets"), (preset) => ({
    extends: textAt(preset, "extends"),
    modelByAgent: mapValues(valueAt(preset, "agent_defaults"), (agent) => textAt(agent, "model")),
  }));
  const models = mapValues(valueAt(content, "models"), (model) => ({
    vendor: textAt(model, "cli"),
    model: textAt(model, "cli_model"),
  }));
  return {
    preset: textAt(content, "model_preset") ?? base?.preset,
    customPresets: { ...base?.customPresets, ...presets },
    models: { ...base?.models, ...models },
    vendorByAgent: { ...base?.vendorByAgent, ...mapValues(valueAt(content, "agent_cli_mapping"), textAt) },
  };
}

function textAt(content: unknown, ...path: string[]): string | undefined {
  const value = valueAt(content, ...path);
  return (typeof value === "string" && value.trim()) || undefined;
}

function mapValues<Value>(mapping: unknown, read: (value: unknown) => Value | undefined): ByName<Value> {
  return Object.fromEntries(entriesOf(mapping).map(([name, value]) => [name, read(value)]));
}
