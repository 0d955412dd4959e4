import { expect, test } from "vitest";
import { AwakeClock } from "../../lib/process/awake-clock";
import { compareBoots } from "../../lib/process/boot";
import { measureMemory } from "../../lib/process/memory";

test.for([
  ["two Linux boots", "a", "b", "different"],
  ["a system that names no boot", "", "", "same"],
  ["a Mac, from outside and inside a sandbox", "UUID/17.5", "/17.5", "same"],
  ["the same after a restart", "UUID/17.5", "/99.1", "different"],
  ["a record of 0.1.0 on a Mac", "UUID", "UUID/17.5", "same"],
  ["the same, read inside a sandbox", "UUID", "/17.5", "unknown"],
])("boots: %s", ([, one, other, expected]) => {
  expect([compareBoots(one, other), compareBoots(other, one)]).toEqual([expected, expected]);
});

test("on macOS, the memory cap sees a process that has hardly any memory resident", () => {
  const compressed = [{ pid: process.pid, residentBytes: 1 }];
  expect(measureMemory(compressed, 2 ** 20, "darwin")).toBeGreaterThan(2 ** 20);
  expect(measureMemory(compressed, 2 ** 20, "linux")).toBe(1);
});

test("the awake clock counts heartbeats in full, and a night's sleep as a second", () => {
  const uptimes = [5000, 5250, 5500, 5500 + 8 * 3600e3, 5750 + 8 * 3600e3];
  const clock = new AwakeClock(() => uptimes.shift());
  expect([clock.now(), clock.now(), clock.now(), clock.now()]).toEqual([250, 500, 1500, 1750]);
});
