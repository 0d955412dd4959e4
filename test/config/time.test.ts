import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, formatInstant, parseDecimal, parseDuration, parseInstant } from "../../lib/config/time";
import { SEEDED } from "./support";

test.each(["", " ", "0x10", "-1", "1,800", "1_8", "Infinity", "1 2", "5 weeks", "1h30", "m"])(
  "%j is no duration",
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test("a duration is the sum of its parts", () => {
  const property = fc.property(
    fc.nat(99),
    fc.nat(99),
    fc.nat(99),
    fc.nat(99),
    fc.constantFrom("", " "),
    (d, h, m, s, gap) => {
      expect(parseDuration([`${d}d`, `${h}H`, `${m}m`, `${s}s`].join(gap))).toBe(((d * 24 + h) * 60 + m) * 60 + s);
    },
  );
  fc.assert(property, SEEDED);
  expect(["1.5", ".5", "1e3", "1_800"].map(parseDecimal)).toEqual([1.5, 0.5, 1000, 1800]);
});

test("a time means the same moment in any offset", () => {
  const property = fc.property(
    fc.integer({ min: 0, max: 4e12 }),
    fc.integer({ min: -720, max: 840 }),
    (time, minutes) => {
      const offset = (minutes < 0 ? "-" : "+") + formatInstant(Math.abs(minutes) * 60_000).slice(11, 16);
      expect(parseInstant(formatInstant(time + minutes * 60_000).replace("Z", offset), "t")).toBe(time);
    },
  );
  fc.assert(property, SEEDED);
});

test.each([
  ["2030-01-31T18:00:00", /no UTC offset/],
  ["2030-01-31", /no UTC offset/],
  ["2030-02-30T18:00:00Z", /not an ISO 8601 time/],
  ["2030-01-31T18:00:00+25:00", /not an ISO 8601 time/],
  ["01/02/2030", /not an ISO 8601 time/],
  ["1896112800", /not an ISO 8601 time/],
])("%s is refused", (text, message) => {
  expect(() => parseInstant(text, "--deadline")).toThrow(message);
});

test("durations round up into the next unit", () => {
  expect([400, 9960, 59_600, 3_599_600, 273_600_000].map(formatDuration)).toEqual([
    "0.4s",
    "10s",
    "1m 00s",
    "1h 00m",
    "3d 04h",
  ]);
});
