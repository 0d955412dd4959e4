import { expect, test } from "vitest";
import { backoffMs } from "../../lib/tasks/run/retries";

const waits = (firstMs, ...retries) => retries.map((retry) => backoffMs(firstMs, retry));

test("it doubles up to 30 seconds", () => {
  expect(waits(500, 0, 1, 2, 5, 6, 1000)).toEqual([500, 1000, 2000, 16_000, 30_000, 30_000]);
});

test("a longer first wait is kept as it is, and zero stays zero", () => {
  expect(waits(90_000, 0, 5)).toEqual([90_000, 90_000]);
  expect(waits(0, 0, 1000)).toEqual([0, 0]);
});
