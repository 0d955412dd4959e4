import { expect, test } from "vitest";
import { Project } from "../e2e/project";
import { host } from "./support";

const inSession = (body, box = new Project()) =>
  host(
    `const session = await openSession({ id: "s" }); try { return await (async () => { ${body} })(); } finally { await session.close(); }`,
    box,
  );

test("spawn takes the task keys in camelCase, and gives the answer", async () => {
  const body = `return session.spawn({
    agent: "dev", task: "echo >>n; echo try $(wc -l <n)", verify: "test $(wc -l <n) = 2", untilPass: true, backoffSeconds: 0,
  });`;
  expect(await inSession(body)).toMatchObject({
    id: "dev",
    state: "completed",
    exitCode: 0,
    attempts: 2,
    answer: "try 2\n",
  });
});

test("parallel takes a job or a task file, and its events arrive in order", async () => {
  const box = new Project();
  box.write("more.yaml", { tasks: [{ id: "c", run: "exit 3", needs: ["b"] }] });
  const body = `
    const seen = [];
    const reading = (async () => { for await (const event of session.events()) seen.push([event.type, event.task].join(" ").trim()); })();
    const first = await session.parallel({ failFast: true, tasks: [{ id: "b", task: "echo B", needs: ["a"] }, { id: "a", run: "true" }] });
    const second = await session.parallel("more.yaml");
    await session.cancel();
    const refused = await session.parallel({ tasks: [{ run: "touch ran" }] });
    await session.close();
    await reading;
    return { first, second, refused, seen };`;

  const { first, second, refused, seen } = await inSession(body, box);

  expect(first).toMatchObject({
    exitCode: 0,
    tasks: [
      { id: "b", answer: "B\n" },
      { id: "a", state: "completed" },
    ],
  });
  expect(second).toMatchObject({ exitCode: 1, tasks: [{ id: "c", state: "failed", exitCode: 3 }] });
  expect([refused.exitCode, refused.tasks, box.has("ran")]).toEqual([130, [], false]);
  const ofTask = (id) => ["step-started", "step-ended", "task-ended"].map((type) => `${type} ${id}`);
  expect(seen).toEqual([...ofTask("a"), ...ofTask("b"), ...ofTask("c"), "stopped"]);
});

test("events come from other processes too, and keep the reader alive", async () => {
  const box = new Project();
  const reader = inSession(
    'const events = session.events(); fs.writeFileSync("reading", ""); for await (const event of events) if (event.type === "task-ended") return event;',
    box,
  );
  await box.until("reading");

  await box.spawnAgent("true");

  expect(await reader).toMatchObject({ task: "dev", state: "completed" });
});

test("a signal cancels one call's tasks, those that have not started too, and resume finishes them", async () => {
  const body = `
    const stop = new AbortController();
    const tasks = [{ id: "a", run: "test -e started || { " + ESCAPING + "; }" }, { id: "b", run: "touch b" }];
    const job = session.parallel({ concurrency: 1, tasks }, { signal: stop.signal });
    await until("started");
    stop.abort();
    return [await job, fs.existsSync("b"), await session.resume()];`;

  const [cancelled, hasRun, resumed] = await inSession(body);

  expect([cancelled.tasks.map(({ state }) => state), hasRun]).toEqual([["cancelled", "cancelled"], false]);
  expect(resumed).toMatchObject({ exitCode: 0, tasks: [{ state: "completed", attempts: 1 }, { state: "completed" }] });
});

test("resume carries a closed session's work over", async () => {
  const box = new Project();
  await box.oma(["agent", "spawn", "dev", "test -e fixed && echo fine", "old"]);
  await box.agent("cancel", "old");
  box.write("fixed", "");

  expect(await inSession('return session.resume({ from: "old" });', box)).toMatchObject({
    exitCode: 0,
    tasks: [{ id: "dev", answer: "fine\n" }],
  });
});

test("land puts a worktree's work on the branch", async () => {
  const box = new Project();
  box.initGit();
  const body = `
    const { branch } = await session.spawn({ agent: "dev", task: "echo work >new.txt", isolation: "worktree" });
    return [branch, fs.existsSync("new.txt"), await session.land({ verify: "test -s new.txt" })];`;

  const landed = { exitCode: 0, tasks: [{ id: "dev", status: "landed", into: "main" }] };
  expect(await inSession(body, box)).toMatchObject(["oma/s/dev", false, landed]);
  expect(box.git("show", "main:new.txt")).toBe("work");
});

test("tell says why words cannot be delivered", async () => {
  const body = 'await session.spawn({ agent: "dev", task: "true" }); return session.tell("dev", "hello");';
  expect(await inSession(body)).toEqual({ state: "undelivered", reason: "the task is completed" });
});

test("a bad task is refused as in a file, with its keys as the caller spells them", async () => {
  const calls = {
    'session.spawn({ agent: "a" })': "task: is required",
    'session.spawn({ agent: "a", task: "x", timeoutSecs: 1 })':
      'timeoutSecs: unknown key; did you mean "timeoutSeconds"?',
    'session.spawn({ agent: "a", task: "x", env: 5 })': "env: expected keys and values, got 5",
    'session.parallel({ tasks: [{ run: "x", maxMemoryMb: "lots" }] })':
      'tasks[0].maxMemoryMb: expected a number, got "lots"',
    'session.parallel({ tasks: [{ run: "x", needs: ["y"] }] })': 'tasks[0].needs: no task "y"',
  };
  const body = `return Promise.all([${Object.keys(calls)}].map((call) => call.catch((error) => error instanceof OmaError && error.message)));`;
  expect(await inSession(body)).toEqual(Object.values(calls));
});
