import fc from "fast-check";
import { expect, test } from "vitest";
import { allowedCommands } from "../../lib/tasks/agent/allowed";
import { dueWarnings } from "../../lib/tasks/agent/wrap-up";

const MINUTE = 60_000;

test.each([
  ["npm test", ["npm test"]],
  [
    "cd api && CI=1 npm test 2>&1 | tail -5; make\n# why\nmake",
    ["cd api", "CI=1 npm test", "npm test", "tail -5", "make"],
  ],
  [`grep -q 'a; b' f || echo "x > y && z" >log`, ["grep -q 'a; b' f", 'echo "x > y && z"']],
  ["test $(ls | wc -l) = 3", ["test $(ls | wc -l) = 3"]],
])("the check %j allows %j", (command, expected) => {
  expect(allowedCommands({ checks: [{ command }] })).toEqual(expected);
});

test("an entry of `allow` may end in a CLI's own wildcard", () => {
  expect(allowedCommands({ allow: ["git diff *", "npm:*", "ls *.js"] })).toEqual(["git diff", "npm", "ls *.js"]);
});

test("a check that is a list of words is one command, whatever the words hold", () => {
  const word = fc.string({ unit: fc.constantFrom(..."a ;&|<>'\"\\$()\n") });
  const property = fc.property(fc.array(word), (words) => {
    expect(allowedCommands({ checks: [{ command: ["run", ...words] }] })).toHaveLength(1);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  { budget: 10, spec: {}, warnedAt: 9 },
  { budget: 480, spec: {}, warnedAt: 475 },
  { budget: Infinity, end: 20, spec: { timeoutMs: 20 * MINUTE }, warnedAt: 18 },
  { budget: 60, end: 10, spec: { attemptTimeoutMs: 10 * MINUTE }, warnedAt: 9 },
  { budget: 30, end: 25, spec: { reserveMs: 5 * MINUTE }, warnedAt: 22 },
  { budget: 60, spec: { warnMs: 20 * MINUTE }, warnedAt: 40 },
  { budget: 60, spec: { warnMs: 0 }, warnedAt: -1 },
  { budget: Infinity, spec: {}, warnedAt: -1 },
])("with $budget minutes and $spec, the warning is due at minute $warnedAt", ({ budget, end, spec, warnedAt }) => {
  const isDue = (_, minute) => {
    const session = {
      clock: { now: () => minute * MINUTE },
      scope: { deadline: budget * MINUTE },
      state: { owners: new Map([[undefined, { join: { at: 0 } }]]) },
      quotas: { shareUsed: () => 0.89 },
    };
    return dueWarnings({ session, spec }, { deadline: (end ?? budget) * MINUTE }, "claude").length > 0;
  };
  expect(Array.from({ length: 500 }).findIndex(isDue)).toBe(warnedAt);
});
