import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { loadConfig } from "../../lib/config/load";
import { readTaskFile } from "../../lib/tasks/input/task-file";
import { generateSchemas } from "../../scripts/build/schemas";
import { Sandbox } from "../support/sandbox";

const text = (path) => readFileSync(path, "utf8");
const schemaOf = (kind) => JSON.parse(text(`schemas/${kind}.schema.json`));
const READERS = { "oma-config": (path) => loadConfig([path]), tasks: async (path) => readTaskFile(path) };

test("the committed schemas are current; `npm run schemas` writes them", () => {
  for (const [path, generated] of Object.entries(generateSchemas())) expect(text(path)).toBe(generated);
});

test.each([
  ["oma-config", true, text("examples/oma-config.yaml")],
  ["oma-config", true, text("examples/demo/oma-config.yaml")],
  ["oma-config", true, "{language: en, vendors: [claude], agents: {qa: {effort: high}}, session: }"],
  ["oma-config", true, "session: {execution: {spare: tmux}, quota_cap: {tokens: 2_000_000, interrupt: yes}}"],
  ["oma-config", true, "session: {execution: {deadline: 2030-01-31T18:00:00Z}}"],
  ["oma-config", false, "session: {execution: {timeout: 5}}"],
  ["oma-config", false, "session: {execution: {timeout_seconds: soon}}"],
  ["oma-config", false, "session: {quota_cap: {tokens: -1}}"],
  ["tasks", true, text("examples/tasks.yaml")],
  ["tasks", true, text("examples/demo/tasks.yaml")],
  ["tasks", true, "tasks: [{id: 1, run: [sleep, 30], needs: api, env: {PORT: 80, CI: true}}, {run: true, needs: [1]}]"],
  ["tasks", false, "tasks: []"],
  ["tasks", false, "tasks: [{run: []}]"],
  ["tasks", false, "tasks: [{task: x, permissions: all}]"],
  ["tasks", false, "tasks: [{task: x, verfy: y}]"],
])("the %s schema and oma agree on case %#", async (kind, isValid, written) => {
  const isRead = await READERS[kind](new Sandbox().write("file.yaml", written)).then(Boolean, () => false);
  const fitsSchema = new Ajv({ strictTypes: false }).validate(schemaOf(kind), load(written));
  expect({ isRead, fitsSchema }).toEqual({ isRead: isValid, fitsSchema: isValid });
});

test.each([
  ["vendors", "command", /\{prompt\}/],
  ["agents", "model", /picks the vendor/],
])("editors are told of %s.*.%s", (section, field, description) => {
  const [, entry] = schemaOf("oma-config").properties[section].anyOf[1].additionalProperties.anyOf;
  expect(entry.properties[field].description).toMatch(description);
});
