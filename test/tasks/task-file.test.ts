import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { readTaskFile } from "../../lib/tasks/input/task-file";
import { SEEDED } from "../config/support";
import { Sandbox } from "../support/sandbox";

const read = (text, box = new Sandbox()) => readTaskFile(box.write("tasks.yaml", text));

test("values reach a command as they were written", () => {
  const text = `Fail-Fast: yes
tasks:
  - { id: 007, run: [echo, 1.10, no, 0x10, ""], env: { PORT: 080 }, needs: api, retries: "2" }
  - { task: "Fix it, please", needs: "a, b", permissions: Read_Only }`;
  expect(read(text)).toMatchObject({
    settings: { failFast: true },
    drafts: [
      { id: "007", run: ["echo", "1.10", "no", "0x10", ""], env: { PORT: "080" }, needs: ["api"], retries: 2 },
      { task: "Fix it, please", needs: ["a", "b"], permissions: "read-only" },
    ],
  });
});

test.each([
  ["", /:1: tasks: is required/],
  ["- task: x", /expected keys and values, got a list/],
  [
    "tasks:\n- task: x\n- task: y\n  timeout: 5",
    /:4: tasks\[1\]\.timeout: unknown key; did you mean "timeout_seconds"/,
  ],
  ["timeout_seconds: 5\ntasks: [{task: x}]", /:1: timeout_seconds: unknown key/],
  ["tasks:\n- task: x\n  verify:", /:3: tasks\[0\]\.verify: expected a shell command/],
  ["tasks:\n- task: x\n  verify: a\n  Verify: b", /"verify" is given twice/],
  ['tasks: [{run: "a\\0b"}]', /NUL/],
  ["tasks: [{run: x, env: {A=B: c}}]", /not a name for a variable/],
  ["tasks: [{run: x, retries: 1.5}]", /whole number/],
  ["tasks: [{run: x, retries: 1001}]", /expected <=1000/],
  ["concurrency: 1001\ntasks: [{run: x}]", /expected <=1000/],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("an error about a default points at the default", () => {
  const { placeOf } = read("defaults:\n  vendor: x\ntasks:\n- task: a\n- task: b\n  vendor: y");
  expect([placeOf(0, "vendor"), placeOf(1, "vendor")]).toEqual([
    expect.stringMatching(/:2: defaults\.vendor$/),
    expect.stringMatching(/:6: tasks\[1\]\.vendor$/),
  ]);
});

test("any prompt and any arguments survive being written as YAML or JSON", () => {
  const box = new Sandbox();
  const word = fc.oneof(
    fc.string(),
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("null", "~", "1e3", "a\n b", "<<"),
  );
  const task = fc.record({ task: word.filter((text) => text.trim() !== ""), verify: fc.array(word, { minLength: 1 }) });
  const property = fc.property(fc.array(task, { minLength: 1, maxLength: 3 }), fc.boolean(), (tasks, asJson) => {
    expect(read(asJson ? JSON.stringify({ tasks }, null, "\t") : dump({ tasks }), box).drafts).toEqual(tasks);
  });
  fc.assert(property, SEEDED);
});
