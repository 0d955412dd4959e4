import { expect, test } from "vitest";
import { hang, Project, waitFor } from "./project";

test("--no-wait lets go of its caller, and wait gives the exit code", async () => {
  const box = new Project();

  const { code, stdout } = await box.agent("spawn", "dev", `${waitFor("go")}; exit 7`, "--no-wait");

  expect(code).toBe(0);
  const session = stdout.trim();
  expect((await box.status(session)).running).toBe(true);
  const waiting = box.json("wait", session, "--json");
  box.write("go", "");
  expect(await waiting).toMatchObject({ code: 7, json: { exitCode: 7, tasks: [{ state: "failed" }] } });
});

test("detached work outlives its caller's process group", async () => {
  const box = new Project();
  box.write("tasks.yaml", { tasks: [{ run: waitFor("go") }] });

  await box.sh("oma agent parallel tasks.yaml --session-id s --no-wait; kill -KILL -- -$$");
  box.write("go", "");

  expect((await box.agent("wait", "s")).code).toBe(0);
});

test("detached work stays under the deadline", async () => {
  const box = new Project();
  const { stdout } = await box.parallel([{ id: "slow", run: hang() }], "--no-wait", "--timeout=1h", "--json");
  expect(JSON.parse(stdout)).toEqual({ sessionId: "s", deadline: expect.any(String), tasks: [{ id: "slow" }] });
  await box.until("started");

  await box.expire();

  expect((await box.agent("wait", "s")).code).toBe(124);
  await expect.poll(() => box.processes()).toEqual([]);
  expect(await box.spawnAgent("true", "--no-wait")).toMatchObject({ code: 124, stdout: "" });
});

test("a task that cannot be claimed is the caller's error", async () => {
  const box = new Project();
  await box.spawnAgent(hang(), "--task-id=only", "--no-wait");

  const { code, stderr } = await box.spawnAgent(hang(), "--task-id=only", "--no-wait");

  expect({ code, stderr }).toEqual({ code: 125, stderr: "oma: cannot start task only: it is already running\n" });
});

test("wait does not outwait a detached oma that was killed", async () => {
  const box = new Project();
  await box.spawnAgent(hang(), "--no-wait");
  await box.until("started");
  const waiting = box.agent("wait", "s");

  process.kill(box.events("join").at(-1).process.pid, "SIGKILL");

  expect(await waiting).toMatchObject({ code: 1, stderr: expect.stringContaining("crashed") });
});

test("an agent cannot detach", async () => {
  const box = new Project();

  const { code, stderr } = await box.spawnAgent("oma agent spawn helper true --no-wait");

  expect({ code, stderr }).toEqual({ code: 125, stderr: expect.stringContaining("--no-wait cannot be used") });
});
