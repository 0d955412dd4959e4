import { expect, test } from "vitest";
import { BUILT_IN_VENDOR_NAMES } from "../../lib/config/per-vendor";
import { chooseVendors, noteUnfollowedRoute } from "../../lib/tasks/input/vendor-choice";
import { BUILT_IN_VENDORS } from "../../lib/vendors/registry";
import { configReader } from "./support";

const CUSTOM = `
models: {fast: {cli: opencode, cli_model: zai/glm}}
custom_presets:
  team: {extends: gemini-only, agent_defaults: {backend: {model: openai/gpt-5.5}}}
  local: {agent_defaults: {orchestrator: {model: fast}}}
  loop: {extends: loop}
`;

async function route(text, draft = {}) {
  const [config, task] = [await configReader()(text + CUSTOM), { agent: "backend", ...draft }];
  const { vendors, model } = chooseVendors(task, config);
  return { vendor: vendors[0], model, notice: noteUnfollowedRoute(task, config)[0] };
}

test.each([
  ["model_preset: gemini-only", {}, { vendor: "gemini" }],
  ["model_preset: Codex", {}, { vendor: "codex" }],
  ["model_preset: claude", {}, { vendor: "claude" }],
  ["model_preset: team", {}, { vendor: "codex", model: "openai/gpt-5.5" }],
  ["model_preset: team", { agent: "qa" }, { vendor: "gemini" }],
  ["model_preset: team", { vendor: "claude" }, { vendor: "claude" }],
  ["model_preset: local\ndefault_cli: opencode", {}, { vendor: "opencode", model: "zai/glm" }],
  ["model_preset: cursor\nvendors: {cursor: {command: [cursor-agent]}}", {}, { vendor: "cursor" }],
  ["model_preset: mixed\nagents: {backend: {model: fast}}", {}, { vendor: "opencode", model: "zai/glm" }],
  ["agents: {backend: {model: opus}}", {}, { vendor: "claude", model: "opus" }],
])("%j with %j is followed", async (text, draft, expected) => {
  expect(await route(text, draft)).toEqual(expected);
});

test.each([
  ["model_preset: antigravity", "claude", 'model_preset "antigravity" names no vendor'],
  ["model_preset: mixed", "claude", 'model_preset "mixed"'],
  ["model_preset: loop", "claude", 'model_preset "loop"'],
  ["model_preset: constructor", "claude", 'model_preset "constructor"'],
  ["model_preset: gemini-only\ndefault_cli: codex", "codex", "default_cli comes before model_preset"],
  ["agent_cli_mapping: {backend: gemini}", "claude", "agent_cli_mapping is not followed"],
])("%j is not followed, and that is said", async (text, vendor, notice) => {
  expect(await route(text)).toEqual({ vendor, notice: expect.stringContaining(notice) });
});

test("every built-in vendor can be capped", () => {
  expect(BUILT_IN_VENDOR_NAMES).toEqual(BUILT_IN_VENDORS.map(({ name }) => name));
});
