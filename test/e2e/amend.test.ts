import { expect, test } from "vitest";
import { freezeOutsideLock } from "../faults/support";
import { hangOnce, Project, waitFor } from "./project";

test("a named task alone is resumed, whatever its attempts", async () => {
  const box = new Project();
  const failing = (id) => ({ id, run: `echo >>${id}; test -e fixed`, retries: 2, backoff_seconds: 0 });
  await box.parallel([failing("a"), failing("b")]);
  box.write("fixed", "");

  expect((await box.agent("resume", "s", "b")).code).toBe(0);

  expect([box.read("a").length, box.read("b").length]).toEqual([3, 4]);
});

test("a named task still waits for what it needs", async () => {
  const box = new Project();
  await box.parallel([
    { id: "a", run: "false" },
    { id: "b", run: "touch b", needs: ["a"] },
  ]);

  const { code, stderr } = await box.agent("resume", "s", "b");

  expect([code, box.has("b")]).toEqual([1, false]);
  expect(stderr).toContain("it needs a, which has not completed");
});

test("--verify checks completed work again without doing it again, and stays the task's check", async () => {
  const box = new Project();
  await box.spawnAgent("echo >>runs");

  expect((await box.agent("resume", "s", "dev", "--verify=test -e fixed")).code).toBe(1);
  expect(box.read("runs").length).toBe(1);

  expect((await box.agent("resume", "s")).code).toBe(1);
  expect(box.read("runs").length).toBe(2);
});

test("--vendor hands the task to another CLI", async () => {
  const box = new Project({ vendors: { other: { command: ["touch", "other-ran"] } } });
  await box.spawnAgent("false");

  expect((await box.agent("resume", "s", "--vendor=other")).code).toBe(0);

  expect([box.has("other-ran"), (await box.task()).vendor]).toEqual([true, "other"]);
});

test.each([
  [["deev"], 'no task "deev"; did you mean "dev"'],
  [["dev", "-m", "hello"], "task dev is a command"],
])("resume s %j is refused", async (words, message) => {
  const box = new Project();
  await box.parallel([{ id: "dev", run: "false" }]);
  expect(await box.agent("resume", "s", ...words)).toMatchObject({
    code: 125,
    stderr: expect.stringContaining(message),
  });
});

test.each(["task", "run"])("a finished %s is not run again because oma died during its check", async (kind) => {
  const box = new Project();
  const oma = box.startParallel([{ id: "dev", [kind]: "echo >>runs; echo the answer", verify: hangOnce() }]);
  await box.until("started");
  oma.kill("SIGKILL");
  await oma.exited;

  expect((await box.agent("resume", "s")).code).toBe(0);

  expect(box.read("runs").length).toBe(1);
  expect((await box.task()).answer).toEqual(kind === "task" ? expect.any(String) : null);
});

test("needs may name a task of an earlier command, which must have completed", async () => {
  const box = new Project();
  await box.parallel([
    { id: "good", run: "true" },
    { id: "bad", run: "false" },
  ]);

  await box.parallel([
    { id: "c", run: "true", needs: ["good"] },
    { id: "d", run: "true", needs: ["bad"] },
  ]);

  expect(await box.states()).toMatchObject({ c: "completed", d: "blocked" });
});

test("every step knows its task and its project, and tasks that run together have ports of their own", async () => {
  const box = new Project();
  const note = 'echo "$OMA_TASK_ID $OMA_PROJECT_ROOT $OMA_PORT" >>"$OMA_TASK_ID"';
  const together = (id) => ({
    id,
    setup: `${note} # ${id}`,
    run: `${note}; until [ -e a -a -e b -a -e c ]; do sleep 0.02; done`,
    verify: note,
  });
  box.write("other.yaml", { tasks: [together("c")] });

  await Promise.all([box.parallel([together("a"), together("b")]), box.agent("parallel", "other.yaml")]);

  const ports = ["a", "b", "c"].map((id) => {
    const port = Number(box.read(id).trim().split(" ").at(-1));
    expect(box.read(id)).toBe(`${id} ${box.dir} ${port}\n`.repeat(3));
    return port;
  });
  const [low, middle, high] = ports.sort((a, b) => a - b);
  expect(Math.min(middle - low, high - middle)).toBeGreaterThanOrEqual(10);
});

test("an id that differs only in case from one in the session is refused, for they would share files", async () => {
  const box = new Project();
  await box.parallel([{ id: "api", run: "true" }]);

  const { code, stderr } = await box.parallel([{ id: "API", run: "touch ran" }]);

  expect([code, box.has("ran")]).toEqual([125, false]);
  expect(stderr).toContain("differs only in case");
});

test("a command that ended while its oma could not record it is not run again", async () => {
  const box = new Project();
  const oma = box.startParallel([{ id: "dev", run: `touch started; ${waitFor("go")}; echo >>runs` }]);
  await box.until("started");
  await freezeOutsideLock(box, oma.pid);
  box.write("go", "");
  await expect
    .poll(() => box.commands().filter((command) => command.includes("runs") || command.includes("keeper")))
    .toEqual([]);
  oma.kill("SIGKILL");
  await oma.exited;

  expect((await box.agent("resume", "s")).code).toBe(0);

  expect([box.read("runs").length, (await box.task()).state]).toEqual([1, "completed"]);
});
