import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { NO_USAGE } from "../../lib/journal/usage";
import { captured, capturesOf, feed, read, VENDORS, vendor } from "./support";

const RUNS = { seed: 1, numRuns: 300 };

const oddValue = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(null, -1, 1e308, "", [null], { toString: 1 }));

/** Replaces the value that `steps` leads to, each step choosing one of the keys at its depth. */
function replaced(value, [step, ...steps], replacement) {
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return replacement;
  const key = keys[step % keys.length];
  const copy = structuredClone(value);
  copy[key] = replaced(value[key], steps, replacement);
  return copy;
}

function isWellFormed(event) {
  if (event.type === "usage") return Object.values(event.usage).every((n) => Number.isFinite(n) && n >= 0);
  const { type, failure, ...texts } = event;
  return Object.values({ ...texts, ...failure }).every((text) => typeof text === "string" && text !== "");
}

describe.each(VENDORS)("%s", (name) => {
  const realLine = fc.constantFrom(...capturesOf(name).flat());

  test("gives well-formed events for damaged lines in any order", () => {
    const steps = fc.array(fc.nat(), { maxLength: 5 });
    const damaged = fc
      .tuple(realLine, steps, oddValue)
      .map(([line, ...how]) => JSON.stringify(replaced(JSON.parse(line), ...how)));
    const property = fc.property(fc.array(fc.oneof(realLine, damaged, damaged), { minLength: 10 }), (lines) => {
      const { createReader, transcript } = vendor(name);
      const readers = [createReader(NO_USAGE), transcript?.createReader(NO_USAGE)].filter(Boolean);
      const events = readers.flatMap((reader) => feed(reader, lines));
      expect(events.filter((event) => !isWellFormed(event))).toEqual([]);
    });
    fc.assert(property, RUNS);
  });

  test("is not disturbed by noise, torn lines, unknown events or CRLF", () => {
    const lines = captured(name);
    const torn = fc.tuple(realLine, fc.nat()).map(([line, at]) => line.slice(0, at % line.length));
    const noise = fc.oneof(torn, fc.string(), fc.constantFrom("null", "[]", '{"type":"new"}', '{"type":"__proto__"}'));
    const property = fc.property(fc.array(noise, { minLength: lines.length }), (extras) => {
      const noisy = lines.flatMap((line, index) => [extras[index], `${line}\r`]);
      expect(read(name, noisy)).toEqual(read(name, lines));
    });
    fc.assert(property, RUNS);
  });
});
