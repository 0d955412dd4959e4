import fc from "fast-check";
import { expect, test } from "vitest";
import { apply, fold } from "../../lib/journal/fold";
import { emptyState } from "../../lib/journal/state";
import { closure } from "../../lib/session/admission";

const SEEDED = { seed: 20270102, numRuns: 300 };
const small = fc.nat(20);
const task = fc.constantFrom("a", "b");
const tree = fc.constantFrom("t1", "t2", "t3");
const event = (type, fields = {}) => fc.record({ type: fc.constant(type), at: small, ...fields });
const events = fc.array(
  fc.oneof(
    event("deadline", { deadline: fc.record({ time: small, source: fc.constant("flag") }) }),
    event("stop", { reason: fc.constantFrom("timeout", "cancelled") }),
    event("tasks", { specs: fc.array(fc.record({ id: task }), { maxLength: 2 }) }),
    event("claim", { tasks: fc.array(task, { maxLength: 2 }) }),
    event("start", { tree, task, attempt: small }),
    event("end", { tree, survivors: fc.constantFrom(undefined, [{ pid: 1 }]) }),
    event("finish", { task, outcome: fc.constantFrom("completed", "failed") }),
    event("usage", { task, vendor: fc.constantFrom("x", "y"), usage: fc.record({ tokens: small, costUsd: small }) }),
    event("spawn"),
  ),
  { maxLength: 40, size: "max" },
);

test("no event moves the deadline later, reopens the session, changes its stop or takes back an attempt", () => {
  fc.assert(
    fc.property(events, small, (journal, now) => {
      const state = emptyState();
      const look = () => ({
        deadline: state.deadline?.time ?? Infinity,
        stop: state.stop,
        closed: closure(state, now) !== undefined,
        attempts: state.tasks.get("a")?.attempts ?? 0,
      });
      for (const next of journal) {
        const before = look();
        apply(state, next);
        expect(look().deadline).toBeLessThanOrEqual(before.deadline);
        expect(look().attempts).toBeGreaterThanOrEqual(before.attempts);
        if (before.stop) expect(look().stop).toBe(before.stop);
        if (before.closed) expect(look().closed).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("usage and spawns are counted once each", () => {
  fc.assert(
    fc.property(events, (journal) => {
      const { usage, tokensByVendor, spawns } = fold(journal);
      const tokens = journal.reduce((sum, next) => sum + (next.usage?.tokens ?? 0), 0);
      expect(usage.tokens).toBe(tokens);
      expect((tokensByVendor.get("x") ?? 0) + (tokensByVendor.get("y") ?? 0)).toBe(tokens);
      expect(spawns).toBe(journal.filter(({ type }) => type === "spawn").length);
    }),
    SEEDED,
  );
});

test("a tree stays open until an end without survivors", () => {
  fc.assert(
    fc.property(events, (journal) => {
      const { trees, openTrees } = fold(journal);
      for (const [id, record] of trees) {
        const since = journal.slice(journal.findLastIndex((next) => next.type === "start" && next.tree === id));
        const confirmed = since.some((next) => next.type === "end" && next.tree === id && !next.survivors);
        expect(openTrees.has(record)).toBe(!confirmed);
      }
    }),
    SEEDED,
  );
});

test("a task is not finished by another command's task of the same id", () => {
  const definedBy = (owner) => ({ type: "tasks", at: 1, owner, specs: [{ id: "run" }] });
  const finishedBy = (owner) => ({ type: "finish", at: 2, owner, task: "run", outcome: "completed" });
  const finishAfter = (last) => fold([definedBy("newcomer"), definedBy("first"), last]).tasks.get("run").finish;

  expect(finishAfter(finishedBy("newcomer"))).toBeUndefined();
  expect(finishAfter(finishedBy("first"))).toMatchObject({ outcome: "completed" });
});
