// Nothing here is timed: the inputs are so large that anything worse than linear would never end.
import { expect, test } from "vitest";
import { LIMITS } from "../../lib/config/limits";
import { loadConfig } from "../../lib/config/load";
import { readTaskFile } from "../../lib/tasks/input/task-file";
import { Sandbox } from "../support/sandbox";
import { configReader } from "./support";

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const list = (count, item) => `[${Array(count).fill(item).join(",")}]`;
const LONG = 4_000_000;

test.each([
  ["a file that is too large", () => "#".repeat(LIMITS.fileBytes + 1), /larger than 16 MiB/],
  ["deep nesting", () => `a: ${"[".repeat(1_000_000)}`, /depth/i],
  ["too many values", () => `a: ${list(LONG, "x")}`, /2000000 values or lines/],
  [
    "deep nesting through aliases",
    () => `a0: &a0 x\n${lines(99, (n) => `a${n + 1}: &a${n + 1} [*a${n}]`)}`,
    /64 levels/,
  ],
  ["an alias within itself", () => "a: &a [*a]", /64 levels|alias/],
  ["too many aliases", () => `a: &a x\nb: ${list(LIMITS.yamlAliases + 1, "*a")}`, /alias/i],
  [
    "an alias bomb",
    () => `a0: &a0 x\n${lines(30, (n) => `a${n + 1}: &a${n + 1} ${list(9, `*a${n}`)}`)}`,
    /2000000 values/,
  ],
  ["aliases of a long text", () => `a: &a ${"x".repeat(LONG)}\nb: ${list(50_000, "*a")}`, /128 MiB of text/],
  ["a merge bomb", () => `a: &a\n${lines(5000, (n) => `  k${n}: x`)}\nb: ${list(5000, "{<<: *a}")}`, /merge/i],
  [
    "a number that never ends",
    () => `session: {execution: {timeout_seconds: ${"1".repeat(LONG)}x}}`,
    /expected a number/,
  ],
  ["a time that never ends", () => `session: {execution: {deadline: "2030-01-31${" ".repeat(LONG)}x"}}`, /not an ISO/],
  ["a key that never ends", () => `session:\n  ? ${"k".repeat(LONG)}\n  : 1`, /unknown key/],
  ["more than ten years", () => `session: {execution: {timeout_seconds: ${LIMITS.seconds + 1}}}`, /expected <=/],
])("refuses %s, briefly", async (_what, text, message) => {
  const error = await configReader()(text()).catch((thrown) => thrown);
  expect(error.message.length).toBeLessThan(600);
  expect([error.name, error.message]).toEqual(["OmaError", expect.stringMatching(message)]);
});

test("refuses an endless file", async () => {
  await expect(loadConfig(["/dev/zero"])).rejects.toThrow(/larger than/);
});

test.each([
  ["many keys", () => lines(100_000, (n) => `key${n}: x`)],
  ["many vendors", () => `vendors:\n${lines(50_000, (n) => `  v${n}: {command: [a]}`)}`],
  ["one long line", () => `vendors: {a: ${"x ".repeat(LONG)}}`],
])("reads %s", async (_what, text) => {
  const config = await configReader()(`${text()}\nsession: {execution: {timeout_seconds: 5}}`);
  expect(config.timeoutSeconds).toBe(5);
});

test("a task file may hold as many tasks as the limit says, and no more", () => {
  const box = new Sandbox();
  const read = (count) => readTaskFile(box.write("tasks.yaml", `tasks:\n${lines(count, () => "- run: x")}`));
  expect(read(LIMITS.tasks).drafts.length).toBe(LIMITS.tasks);
  expect(() => read(LIMITS.tasks + 1)).toThrow(/more than 100000 tasks/);
});
