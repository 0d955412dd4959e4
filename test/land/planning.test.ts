import fc from "fast-check";
import { expect, test } from "vitest";
import { landInBatches } from "../../lib/tasks/land/bisection";
import { hasNewMarkers } from "../../lib/tasks/land/markers";
import { splitIntoRounds } from "../../lib/tasks/land/selection";

const SEEDED = { seed: 10, numRuns: 300 };
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

/** Each of `faults` is a set of items that fail together. The target moves under the trials that `moves` lists. */
async function simulate(count, faults, moves = []) {
  const passes = (items) => !faults.some((fault) => fault.every((item) => items.includes(item)));
  const run = { landed: [], rejected: [], trials: 0 };
  let lastFailure = [];
  await landInBatches(upTo(count), {
    async tryToLand(batch) {
      const tried = [...run.landed, ...batch];
      run.trials++;
      if (!passes(tried)) {
        lastFailure = tried;
        return "failed";
      }
      if (moves.includes(run.trials)) return "outdated";
      run.landed = tried;
      return "landed";
    },
    async reject(culprit) {
      expect(lastFailure).toEqual([...run.landed, culprit]);
      run.rejected.push(culprit);
    },
  });
  const serial = [];
  for (const item of upTo(count)) if (passes([...serial, item])) serial.push(item);
  return { ...run, serial };
}

test("batches land just what a queue of one item at a time would, and blame each culprit with its own failure", async () => {
  const faults = fc.array(fc.uniqueArray(fc.nat(39), { minLength: 1, maxLength: 3 }), { maxLength: 30 });
  const property = fc.asyncProperty(fc.nat(40), faults, fc.array(fc.nat(20)), async (count, faults, moves) => {
    const { landed, rejected, serial } = await simulate(count, faults, moves);
    expect(landed).toEqual(serial);
    expect(rejected).toEqual(upTo(count).filter((item) => !serial.includes(item)));
  });
  await fc.assert(property, SEEDED);
});

test("16 good items take one trial, and at most six with a bad one anywhere", async () => {
  expect((await simulate(16, [])).trials).toBe(1);
  for (const bad of upTo(16)) expect((await simulate(16, [[bad]])).trials).toBeLessThanOrEqual(6);
});

test("items that are all bad do not cost a bisection each", async () => {
  const faults = upTo(200).map((item) => [item]);
  expect((await simulate(200, faults)).trials).toBeLessThan((200 * Math.log2(200)) / 2);
});

test("a round has one target, and nothing comes before what it needs", () => {
  const drafts = fc.array(fc.record({ target: fc.constantFrom("a", "b", "c"), needs: fc.array(fc.nat(11)) }));
  const property = fc.property(drafts, (items) => {
    const needsOf = (item) => item.needs.filter((need) => need < items.indexOf(item)).map((need) => items[need]);
    const rounds = splitIntoRounds(items, ({ target }) => target, needsOf);
    const order = rounds.flat();
    expect(order).toHaveLength(items.length);
    for (const round of rounds) expect(new Set(round.map(({ target }) => target)).size).toBe(1);
    for (const item of items)
      for (const need of needsOf(item)) expect(order.indexOf(need)).toBeLessThan(order.indexOf(item));
    if (items.every((item) => needsOf(item).length === 0)) expect(rounds.length).toBeLessThanOrEqual(3);
  });
  fc.assert(property, SEEDED);
});

const CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n";

test.each([
  ["a whole conflict", CONFLICT, ["a\n", "b\n"], true],
  ["a separator alone, with CRLF", "a\r\n=======\r\nb\r\n", ["a\r\n", "b\r\n"], true],
  ["a conflict beside a quoted one", CONFLICT + CONFLICT, [CONFLICT, CONFLICT], true],
  ["a quoted conflict", `${CONFLICT}a\nb\n`, [`${CONFLICT}a\n`, `${CONFLICT}b\n`], false],
  [
    "a heading from each side",
    "Install\n=======\nLicence\n=======\n",
    ["Install\n=======\n", "Licence\n=======\n"],
    false,
  ],
])("markers: %s", (_name, text, sides, expected) => {
  expect(hasNewMarkers(text, sides)).toBe(expected);
});
