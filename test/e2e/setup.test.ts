import { expect, test } from "vitest";
import { hang, Project } from "./project";

const serve = (name) => `setsid sleep 600 & echo $! >"$P/${name}"`;
const isServing = (name) => `kill -0 "$(cat "$P/${name}")"`;

test("what setup leaves running serves later tasks, and ends with the command", async () => {
  const box = new Project();

  const { code } = await box.parallel({
    setup: serve("database"),
    tasks: [
      { id: "a", setup: serve("cache"), run: isServing("database") },
      { id: "b", needs: ["a"], run: `${isServing("database")} && ${isServing("cache")}` },
    ],
  });

  expect(code).toBe(0);
  expect(box.processes()).toEqual([]);
});

test("a task's setup runs once per workspace, however many tasks and attempts use it", async () => {
  const box = new Project();
  box.write("other/.keep", "");

  const { code } = await box.parallel({
    defaults: { setup: "echo >>setups", retries: 1, backoff_seconds: 0 },
    tasks: [{ run: "test -e setups" }, { run: 'test "$OMA_ATTEMPT" = 2' }, { run: "true", workspace: "other" }],
  });

  expect(code).toBe(0);
  expect([box.lines("setups").length, box.lines("other/setups").length]).toEqual([1, 1]);
});

test("a failed project setup blocks every task, and what it started is stopped", async () => {
  const box = new Project();

  const { code, stderr } = await box.parallel({ setup: `${serve("database")}; exit 4`, tasks: [{ run: "touch ran" }] });

  expect(code).toBe(1);
  expect(stderr).toMatch(/blocked[\s\S]*setup exited with 4/);
  expect(box.has("ran")).toBe(false);
  expect(box.processes()).toEqual([]);
});

test("a task's failed setup is retried, and the agent is not blamed for it", async () => {
  const box = new Project();
  const setup = "test -e tried || ! touch tried";

  const { code } = await box.parallel([{ setup, task: "cat >rest", retries: 1, backoff_seconds: 0 }]);

  expect(code).toBe(0);
  expect(box.read("rest")).toBe("");
});

test("setup spends the same budget", async () => {
  const box = new Project();
  const oma = box.startParallel({ setup: hang(), tasks: [{ id: "a", run: "touch ran" }] });
  await box.until("started");

  await box.expire();

  expect((await oma.done).code).toBe(124);
  expect(await box.states()).toEqual({ a: "timeout" });
  expect(box.processes()).toEqual([]);
});

test("a resume runs the project's setup again", async () => {
  const box = new Project();
  await box.parallel({ setup: serve("database"), tasks: [{ run: `${isServing("database")} && test -e fixed` }] });
  box.write("fixed", "");

  expect((await box.agent("resume", "s")).code).toBe(0);
});

test("what a task's setup leaves running outlives that task's own timeout", async () => {
  const box = new Project();
  const tasks = [
    { id: "a", setup: serve("cache"), run: "true", timeout_seconds: 3 },
    { needs: ["a"], run: `sleep 3.5; ${isServing("cache")}` },
  ];

  expect((await box.parallel(tasks, "--grace-seconds", "0")).code).toBe(0);
});
