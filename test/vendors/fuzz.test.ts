import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { captured, capturesOf, read, readTranscript, usageOf, VENDORS, vendor } from "./support";

const RUNS = { seed: 1, numRuns: 100 };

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
  const { text, tool, name, failure } = event;
  const texts = [text, tool, name, failure?.kind, failure?.message].filter((one) => one !== undefined);
  return texts.every((one) => typeof one === "string" && one !== "");
}

describe.each(VENDORS)("%s", (name) => {
  const realLine = fc.constantFrom(...capturesOf(name).flat());

  test("gives well-formed events for damaged lines in any order", async () => {
    const steps = fc.array(fc.nat(), { maxLength: 5 });
    const damaged = fc
      .tuple(realLine, steps, oddValue)
      .map(([line, ...how]) => JSON.stringify(replaced(JSON.parse(line), ...how)));
    const property = fc.asyncProperty(
      fc.array(fc.oneof(realLine, damaged, damaged), { minLength: 10 }),
      async (lines) => {
        const events = [...read(name, lines), ...(vendor(name).transcripts ? readTranscript(name, lines) : [])];
        const amounts = Object.values(await usageOf(name, events));
        expect(amounts.filter((amount) => !(amount >= 0 && amount < Infinity))).toEqual([]);
        expect(events.filter((event) => !isWellFormed(event))).toEqual([]);
      },
    );
    await fc.assert(property, RUNS);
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
