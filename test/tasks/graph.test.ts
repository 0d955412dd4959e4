import fc from "fast-check";
import { expect, test } from "vitest";
import { findCycle, inDependencyOrder, runGraph } from "../../lib/tasks/input/graph";
import { findGraphFault } from "../../lib/tasks/input/graph-faults";
import { Slots } from "../../lib/tasks/run/slots";

const SEEDED = { seed: 7 };

/** Tasks in any order, each needing only those that `mayNeed` allows. */
const graphs = (mayNeed) =>
  fc
    .array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { maxLength: 12 })
    .map((lists) =>
      lists.map((needs, index) => ({
        id: `t${index}`,
        needs: needs.filter((need) => need < lists.length && mayNeed(index, need)).map((need) => `t${need}`),
      })),
    )
    .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }));

const anyGraph = graphs(() => true);
const acyclic = graphs((index, need) => need < index);
const concurrency = fc.integer({ min: 1, max: 4 });

test("every task runs once, after its needs and within the concurrency, whichever ends first", async () => {
  const property = fc.asyncProperty(acyclic, concurrency, fc.scheduler(), async (tasks, limit, order) => {
    const [started, done] = [[], []];
    const slots = new Slots(limit, () => false);
    const run = async ({ id, needs }) => {
      started.push({ id, unmet: needs.filter((need) => !done.includes(need)), beside: started.length - done.length });
      await order.schedule(Promise.resolve());
      done.push(id);
    };
    const running = runGraph(tasks, (task) => slots.hold(task, () => run(task)));
    await order.waitFor(running);

    expect(done.sort()).toEqual(tasks.map(({ id }) => id).sort());
    expect(started.filter(({ unmet, beside }) => unmet.length > 0 || beside >= limit)).toEqual([]);
  });
  await fc.assert(property, SEEDED);
});

test("a cycle is found exactly when the tasks cannot be ordered, and each of its links is a need", () => {
  const property = fc.property(anyGraph, (tasks) => {
    const cycle = findCycle(tasks);

    expect(cycle === undefined).toBe(inDependencyOrder(tasks).length === tasks.length);
    expect(cycle?.at(-1)).toBe(cycle?.[0]);
    for (const [index, need] of (cycle ?? []).slice(1).entries())
      expect(tasks.find(({ id }) => id === cycle[index]).needs).toContain(need);
  });
  fc.assert(property, SEEDED);
});

test("a need outside the job, such as a task that a resume reuses, holds nothing up", () => {
  const tasks = [{ id: "b", needs: ["a"] }];

  expect(inDependencyOrder(tasks)).toEqual(tasks);
});

test("a very long cycle is reported in short", () => {
  const length = 50_000;
  const tasks = Array.from({ length }, (_, index) => ({ id: `t${index}`, needs: [`t${(index + 1) % length}`] }));

  expect(findGraphFault(tasks).cause).toMatch(/^a cycle: t0 > t1 > .{1,200} > …$/);
});

test("ids that differ only in case are refused, since they name files", () => {
  expect(findGraphFault([{ id: "api" }, { id: "API" }])).toMatchObject({ index: 1, key: "id" });
});
