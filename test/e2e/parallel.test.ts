import { expect, test } from "vitest";
import { hang, Project, waitFor } from "./project";

test("tasks run side by side, each with its workspace and environment", async () => {
  const box = new Project();
  box.write("docs/.keep", "");
  box.write("prompts/docs.md", `touch "$P/b"; ${waitFor("a")}; echo "$WHO $TEAM" >who\n`);

  const { code, stdout, stderr } = await box.parallel({
    defaults: { env: { WHO: "nobody", TEAM: "red" } },
    tasks: [
      { agent: "api", task: `touch a; ${waitFor("b")}; echo route added` },
      { agent: "docs", task: "prompts/docs.md", workspace: "./docs", env: { WHO: "writer" } },
      { run: ["cat"] },
    ],
  });

  expect({ code, stdout }).toEqual({ code: 0, stdout: "" });
  expect(box.read("docs/who")).toBe("writer red\n");
  expect(await box.states()).toEqual({ "api-0": "completed", "docs-1": "completed", "run-2": "completed" });
  expect(stderr).toMatch(/3 completed[\s\S]*answer: route added[\s\S]*Logs: /);
});

test("inline tasks may end in a workspace, or in a URL", async () => {
  const box = new Project();
  box.write("docs/.keep", "");

  const { json } = await box.json(
    "parallel",
    "-i",
    "a:>url echo http://localhost:80/x",
    "b:touch here:./docs",
    "--json",
  );

  expect(json.exitCode).toBe(0);
  expect(box.read("url")).toBe("http://localhost:80/x\n");
  expect(box.has("docs/here")).toBe(true);
});

test("--dry-run refuses a closed session, as the run would", async () => {
  const box = new Project();
  await box.expire();

  expect(await box.parallel([{ run: "true" }], "--dry-run")).toMatchObject({
    code: 124,
    stdout: "",
    stderr: expect.stringContaining("session s takes no new work"),
  });
});

test("--dry-run shows the tasks, and starts nothing", async () => {
  const box = new Project();
  const file = { setup: "touch ran", tasks: [{ id: "a", task: "touch ran", verify: "npm test" }] };

  const text = await box.parallel(file, "--dry-run");
  const json = await box.parallel(file, "--dry-run", "--json", "--concurrency=2");

  expect(text).toMatchObject({ code: 0, stdout: expect.stringMatching(/a +shell +"touch ran".*verify `npm test`/) });
  expect(JSON.parse(json.stdout)).toMatchObject({ concurrency: 2, tasks: [{ id: "a" }] });
  expect(box.has("ran") || box.has(".agents/state")).toBe(false);
});

test("a task waits for what it needs, and a failure blocks only what depends on it", async () => {
  const box = new Project();

  const { code, stderr } = await box.parallel([
    { id: "second", run: "test -e first", needs: ["first"] },
    { id: "first", run: "touch first" },
    { id: "broken", run: "exit 3" },
    { id: "child", run: "touch ran", needs: ["first", "broken"] },
    { id: "grandchild", run: "touch ran", needs: ["child"] },
  ]);

  expect(code).toBe(1);
  expect(Object.values(await box.states())).toEqual(["completed", "completed", "failed", "blocked", "blocked"]);
  expect(stderr).toContain("it needs broken");
  expect(box.has("ran")).toBe(false);
});

test("--concurrency overrides the file's, and is never exceeded", async () => {
  const box = new Project();
  const tasks = Array.from({ length: 8 }, () => ({ run: "true" }));

  await box.parallel({ concurrency: 8, tasks }, "--concurrency=3");

  let running = 0;
  const counts = box.journal("s").map(({ type }) => (running += { start: 1, end: -1 }[type] ?? 0));
  expect(Math.max(...counts)).toBe(3);
});

test("--fail-fast stops the rest, and leaves the session open", async () => {
  const box = new Project();
  const tasks = [
    { id: "slow", run: hang() },
    { id: "bad", run: `${waitFor("started")}; false` },
    { id: "queued", run: "touch ran" },
  ];

  const { code } = await box.parallel(tasks, "--fail-fast", "--concurrency=2");

  expect(code).toBe(1);
  expect(box.processes()).toEqual([]);
  expect(await box.states()).toEqual({ slow: "cancelled", bad: "failed", queued: "cancelled" });
  expect((await box.spawnAgent("true")).code).toBe(0);
});

test("the deadline stops what runs, starts nothing that waits, and keeps what is done", async () => {
  const box = new Project();
  const tasks = [
    { id: "done", run: "true" },
    { id: "slow", task: hang() },
    { id: "queued", run: "touch ran" },
  ];
  const oma = box.startParallel(tasks, "--concurrency=1", "--timeout=1h", "--json");
  await box.until("started");

  await box.expire();

  const { code, stdout, stderr } = await oma.done;
  expect(code).toBe(124);
  expect(box.processes()).toEqual([]);
  expect(JSON.parse(stdout)).toMatchObject({
    stopReason: "timeout",
    tasks: [{ state: "completed" }, { state: "timeout", attempts: 1 }, { state: "timeout", attempts: 0 }],
  });
  expect(stderr).toContain("To go on: oma agent resume s --as");
});

test("a task that is running is not started a second time", async () => {
  const box = new Project();
  const tasks = [{ id: "only", run: `echo >>runs; ${hang()}` }];
  box.startParallel(tasks);
  await box.until("started");

  const { code, stderr } = await box.parallel(tasks);

  expect({ code, stderr }).toEqual({ code: 125, stderr: "oma: cannot start task only: it is already running\n" });
  expect(box.lines("runs")).toHaveLength(1);
});
