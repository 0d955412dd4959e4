import fc from "fast-check";
import { expect, test } from "vitest";
import { Slots } from "../../lib/tasks/run/slots";

const NEVER_STOPS = { until: (event) => event };

test("however waits and work interleave, every task ends and no more work at once than there are slots", async () => {
  const tasks = fc.array(fc.record({ waits: fc.nat(2), isHeldBack: fc.boolean() }), { minLength: 1 });
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.integer({ min: 1, max: 3 }),
    tasks,
    async (order, count, all) => {
      const slots = new Slots(count, ({ isHeldBack }) => isHeldBack);
      const pause = () => order.schedule(Promise.resolve());
      let working = 0;
      const work = async () => {
        expect(++working).toBeLessThanOrEqual(count);
        await pause();
        working--;
      };
      const run = async (id, waits) => {
        await work();
        if (waits > 0) await slots.lend(id, NEVER_STOPS, pause).then(() => run(id, waits - 1));
      };

      await order.waitFor(
        Promise.all(all.map((task, n) => slots.hold({ ...task, id: `${n}` }, () => run(`${n}`, task.waits)))),
      );
    },
  );
  await fc.assert(property, { seed: 1 });
});
