import fc from "fast-check";
import { expect, test } from "vitest";
import { sessionReport } from "../../lib/inspect/report";
import { divideClock, SPAN_KINDS } from "../../lib/inspect/timeline";
import { fold } from "../../lib/journal/fold";
import { SessionView } from "../../lib/session/view";

/** Times are in seconds. The one command has left, and the deadline is at 100. */
function reportOf(ids, events) {
  const all = [
    { type: "session", at: 0, uid: "u", deadline: { time: 100_000, source: "test" } },
    { type: "join", at: 0, owner: "o" },
    { type: "tasks", at: 0, owner: "o", settings: {}, specs: ids.map((id) => ({ id })) },
    ...events.flat(),
    { type: "leave", at: 99, owner: "o" },
  ];
  const state = fold(all.map((event) => ({ ...event, at: event.at * 1000 })));
  return sessionReport(new SessionView("/session", state, 500_000));
}

function step(task, kind, from, to, { attempt = 1, exitCode = 0 } = {}) {
  const tree = `${task}-${from}`;
  return [
    { type: "start", at: from, tree, owner: "o", task, attempt, step: kind },
    { type: "end", at: to, tree, exitCode },
  ];
}

const outline = ({ steps }) => steps.map(({ kind, offsetSeconds, seconds }) => [kind, offsetSeconds, seconds]);

test("steps side by side share the clock, and repeated attempts are counted", () => {
  const report = reportOf(
    ["a", "b"],
    [
      step("a", "agent", 0, 10, { exitCode: 1 }),
      step("b", "verify", 0, 10),
      { type: "backoff", at: 10, task: "a", ms: 5000, reason: "it failed" },
      step("a", "agent", 20, 40, { attempt: 2 }),
    ],
  );
  expect(report).toMatchObject({ elapsedSeconds: 40, budgetSeconds: 100, repeatedSeconds: 15 });
  expect(report.time).toEqual([
    { kind: "agent", clockSeconds: 25, taskSeconds: 30 },
    { kind: "verify", clockSeconds: 5, taskSeconds: 10 },
    { kind: "backoff", clockSeconds: 5, taskSeconds: 5 },
    { kind: "idle", clockSeconds: 5, taskSeconds: 0 },
  ]);
});

test("a setup ends when it exits, not when its servers do, and a back-off when the task is stopped", () => {
  const [start, end] = step("a", "setup", 0, 90);
  const events = [
    [start, { type: "exit", at: 2, tree: start.tree }],
    { type: "backoff", at: 5, task: "a", ms: 30_000, reason: "" },
    [{ type: "finish", at: 8, task: "a", outcome: "cancelled" }, end],
  ];
  expect(outline(reportOf(["a"], events).tasks[0])).toEqual([
    ["setup", 0, 2],
    ["backoff", 5, 3],
  ]);
});

test("a begun run is the caller's around its checks, until the deadline", () => {
  const events = [{ type: "begin", at: 10, task: "a", run: "r" }, step("a", "verify", 30, 35)];
  expect(outline(reportOf(["a"], events).tasks[0])).toEqual([
    ["caller", 10, 20],
    ["verify", 30, 5],
    ["caller", 35, 65],
  ]);
});

test("the clock's parts always add up, and none exceeds its spans", () => {
  const span = fc
    .tuple(fc.constantFrom(...SPAN_KINDS), fc.nat(1200), fc.nat(300))
    .map(([kind, start, length]) => ({ kind, start, end: start + length }));
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const property = fc.property(fc.array(span, { maxLength: 30 }), (spans) => {
    const shares = divideClock(spans, 100, 1000);
    expect(sum([...shares.values()])).toBeCloseTo(900);
    for (const kind of SPAN_KINDS) {
      const own = spans.filter((one) => one.kind === kind).map(({ start, end }) => end - start);
      expect(shares.get(kind) ?? 0).toBeLessThanOrEqual(sum(own) + 1e-6);
    }
  });
  fc.assert(property, { seed: 1 });
});
