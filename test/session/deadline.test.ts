import fc from "fast-check";
import { expect, test } from "vitest";
import { resolveDeadline } from "../../lib/session/deadline";

const SEEDED = { seed: 20270102, numRuns: 500 };
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const time = fc.integer({ min: 0, max: 100 }).map((seconds) => seconds * 1000);
const budget = fc.record({ timeoutSeconds: maybe(fc.integer({ min: 1, max: 100 })), deadline: maybe(time) });
const sources = fc.record({
  now: time,
  startedAt: time,
  given: fc.record({
    timeout: maybe(fc.record({ seconds: fc.integer({ min: 1, max: 100 }), source: fc.constant("--timeout") })),
    deadline: maybe(fc.record({ time, source: fc.constant("--deadline") })),
  }),
  config: budget,
  inherited: maybe(time),
  stored: maybe(fc.record({ time, source: fc.constant("stored") })),
});

const fromFlags = ({ now, given }) => [given.deadline?.time, given.timeout && now + given.timeout.seconds * 1000];
const earliest = (times) => Math.min(...times.filter((one) => one !== undefined));

test("the earliest source wins, and no source means no deadline", () => {
  fc.assert(
    fc.property(sources, (given) => {
      const { startedAt, config, inherited, stored } = given;
      const fromConfig = [config.deadline, config.timeoutSeconds && startedAt + config.timeoutSeconds * 1000];
      const expected = earliest([...fromFlags(given), ...fromConfig, inherited, stored?.time]);
      expect(resolveDeadline(given).deadline?.time ?? Infinity).toBe(expected);
    }),
    SEEDED,
  );
});

test("the same command, given again later, changes nothing", () => {
  fc.assert(
    fc.property(sources, time, (given, wait) => {
      const { deadline } = resolveDeadline(given);
      expect(resolveDeadline({ ...given, now: given.now + wait, stored: deadline }).deadline).toBe(deadline);
    }),
    SEEDED,
  );
});

test("there is a notice exactly when a flag loses or the stored deadline is beaten", () => {
  fc.assert(
    fc.property(sources, (given) => {
      const { deadline, notice } = resolveDeadline(given);
      const flag = earliest(fromFlags(given));
      const isNews = (Number.isFinite(flag) && deadline.time < flag) || deadline?.time < given.stored?.time;
      expect(notice !== undefined).toBe(isNews);
    }),
    SEEDED,
  );
});
