import fc from "fast-check";
import { expect, test } from "vitest";
import { parseInlineTask } from "../../lib/tasks/input/inline";
import { SEEDED } from "../config/support";

test.each([
  ["qa:Test it", "Test it", undefined],
  ["qa:Test it:.", "Test it", "."],
  ["qa:Note: test it:./my app", "Note: test it", "./my app"],
  ["qa:Test it:/srv/app", "Test it", "/srv/app"],
  ["qa:Test it:C:\\app", "Test it", "C:\\app"],
  ["qa:Read https://example.com/a", "Read https://example.com/a", undefined],
  ["qa:Call http://localhost:80/a:../app", "Call http://localhost:80/a", "../app"],
  ["qa:Ignore:.env", "Ignore:.env", undefined],
])("%s", (word, task, workspace) => {
  expect(parseInlineTask(word)).toEqual({ agent: "qa", task, workspace });
});

test.each(["no colon", ":no agent"])("refuses %j", (word) => {
  expect(() => parseInlineTask(word)).toThrow(/is not AGENT:TASK/);
});

test("no character is lost", () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."aC:./\\ \n") }), (rest) => {
    const { task, workspace } = parseInlineTask(`qa:${rest}`);
    expect(workspace === undefined ? task : `${task}:${workspace}`).toBe(rest);
  });
  fc.assert(property, SEEDED);
});
