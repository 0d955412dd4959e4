import { expect, test } from "vitest";
import { hang, Project, waitFor } from "./project";

const sleepers = (box) => box.commands().filter((command) => command === "sleep 600");

test("cancel returns only when the trees are gone, even those that ignore TERM", async () => {
  const box = new Project();
  const omas = ["a", "b"].map((flag) => box.startSpawn(`trap '' TERM; ${hang(flag)}`, "--grace-seconds=0.5"));
  await box.until("a", "b");

  const { code, json } = await box.json("cancel", "s", "--json");

  expect(sleepers(box)).toEqual([]);
  expect({ code, json }).toMatchObject({ code: 0, json: { survivors: [] } });
  expect(await Promise.all(omas.map(({ exited }) => exited))).toEqual([130, 130]);
  expect((await box.agent("cancel", "s")).code).toBe(0);
});

test("cancelling a task, running or waiting, is not retried and leaves the others alone", async () => {
  const box = new Project();
  const oma = box.startParallel([
    { id: "slow", task: hang(), retries: 3 },
    { id: "other", run: waitFor("go") },
    { id: "waiting", run: "touch ran", needs: ["other"] },
  ]);
  await box.until("started");

  expect((await box.agent("cancel", "s", "slow")).code).toBe(0);
  expect(sleepers(box)).toEqual([]);
  await box.agent("cancel", "s", "waiting");
  box.write("go", "");

  expect(await oma.exited).toBe(1);
  expect(await box.states()).toEqual({ slow: "cancelled", other: "completed", waiting: "cancelled" });
  expect(await box.task("slow")).toMatchObject({ attempts: 1 });
  expect((await box.agent("cancel", "s", "other")).stderr).toContain("had already ended as completed");
  expect((await box.agent("cancel", "s", "typo")).code).toBe(125);
});

test.each([
  ["its session", []],
  ["its task", ["dev"]],
])("a frozen owner's agent is stopped by a cancel of %s", async (_, task) => {
  const box = new Project();
  const oma = box.startSpawn(hang(), "--retries=3");
  await box.until("started");
  oma.kill("SIGSTOP");

  expect((await box.agent("cancel", "s", ...task)).code).toBe(0);

  expect(sleepers(box)).toEqual([]);
  expect(await box.states()).toEqual({ dev: "cancelled" });
  oma.kill("SIGCONT");
  expect(await oma.exited).toBe(130);
  expect(await box.task()).toMatchObject({ state: "cancelled", attempts: 1 });
});

test("a cancel racing 50 spawns admits none after it", { timeout: 120_000 }, async () => {
  const box = new Project();
  const startSpawns = (count) => Array.from({ length: count }, () => box.startSpawn(`echo >>runs; ${hang()}`));
  const omas = startSpawns(5);
  await box.until("started");

  omas.push(...startSpawns(20));
  const cancelling = box.agent("cancel", "s");
  omas.push(...startSpawns(25));

  expect((await cancelling).code).toBe(0);
  const runs = box.lines("runs");
  expect(new Set(await Promise.all(omas.map(({ exited }) => exited)))).toEqual(new Set([130]));
  // A cancel does not wait long for the lock, so a holder's record may follow it; that tree must never have run.
  const journal = box.journal("s");
  const late = journal.slice(journal.findIndex(({ type }) => type === "stop")).filter(({ type }) => type === "start");
  const ran = (start) => journal.some(({ type, tree }) => type === "leader" && tree === start.tree);
  expect(late.filter(ran)).toEqual([]);
  expect(box.lines("runs")).toEqual(runs);
  expect(box.processes()).toEqual([]);
});
