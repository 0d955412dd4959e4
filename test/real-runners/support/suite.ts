// The promises that hold on every engine.
import { execFileSync } from "node:child_process";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { allProcesses, expectExit, RemoteProject } from "../../runners/support/project";

/** Short, for the tests that wait it out, but long enough for a loaded machine. */
const IMPATIENT = { silence_seconds: 6 };

/** Runs a program of the engine's, and gives the words that it prints. */
export function words(program, ...rest) {
  const output = execFileSync(program, rest, { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  return output.split(/\s+/).filter(Boolean);
}

/** `expect.poll`, for code that also runs outside a test. */
export function until(condition) {
  return vi.waitUntil(condition, { timeout: 60_000, interval: 200 });
}

/** A project in whose environment the engines' clients find the test's engine. */
export function projectWith(runner, options = {}) {
  if (!process.env.OMA_TEST_ENGINE)
    throw new Error("Run these tests with `npm run test:runners`, which starts their engines");
  const { KUBECONFIG, SLURM_CONF, DOCKER_HOST, CONTAINERS_CONF } = process.env;
  const box = new RemoteProject(runner, {
    ...options,
    env: { KUBECONFIG, SLURM_CONF, DOCKER_HOST, CONTAINERS_CONF, ...options.env },
  });
  box.env.PATH = `${box.root}/bin:${process.env.PATH}`;
  // A failed test must not leave its job for the next to find.
  onTestFinished(({ task }) => task.result.state === "fail" && box.agent("cancel", "s"));
  return box;
}

/**
 * `engine` has: `runner`, its config; `client`, the program that carries the stream; `jobs()`, the names of all its jobs;
 * `startBystander(name)`, which returns how to end that job; `kill(job)`, which ends a job as an operator would.
 */
export function keepsEveryPromise(engine) {
  const project = (settings = {}, options = {}) => projectWith({ ...engine.runner, ...settings }, options);
  const whatIsLeft = (box) => [...box.remains().map(({ command }) => command), ...engine.jobs()];
  const expectOnlyBystander = (box) => expect.poll(() => whatIsLeft(box)).toEqual(["bystander"]);
  /** For a command that has returned, there is no waiting. */
  const expectOnlyBystanderNow = async (box) => {
    expect([...box.sleepers(), ...engine.jobs()]).toEqual(["bystander"]);
    expect((await box.status("s")).survivors).toEqual([]);
    await expectOnlyBystander(box);
  };
  const untilCheckpoint = (box) => expect.poll(() => box.work("early.txt")).toBe("early\n");

  // vitest calls the function that this returns after the last test.
  beforeAll(() => engine.startBystander("bystander"));

  test("a failed check is retried, the branch lands, and a secret stays on the stream", async () => {
    const box = project({ pass_env: ["PASSED"] }, { env: { PASSED: "passed-secret", KEPT: "kept-secret" } });
    const run = 'echo "$OMA_ATTEMPT,$PASSED,$KEPT" >>seen.txt; echo "$PASSED"';

    expectExit(await box.runTask({ run, verify: "grep -q ^2 seen.txt", retries: 1 }), 0);
    expectExit(await box.agent("land", "s"), 0);

    expect(box.git("show", "main:seen.txt")).toBe("1,passed-secret,\n2,passed-secret,");
    expect(JSON.stringify(box.journal("s"))).not.toContain("passed-secret");
    await expectOnlyBystanderNow(box);
  });

  test("the deadline stops the task, and its work comes home", async () => {
    const box = project();
    const oma = await box.startHanging({}, "--timeout", "1h");

    await box.expire();

    expectExit(await oma.done, 124);
    expect([(await box.task("t")).state, box.work("early.txt")]).toEqual(["timeout", "early\n"]);
    await expectOnlyBystanderNow(box);
  });

  test("cancel returns when the job is gone, and the work has come home", async () => {
    const box = project();
    const oma = await box.startHanging();

    expectExit(await box.agent("cancel", "s"), 0);

    expect(box.work("early.txt")).toBe("early\n");
    await expectOnlyBystanderNow(box);
    expectExit(await oma.done, 130);
  });

  test("after kill -9 the job ends by itself, cleanup spares a stranger's job of its name, and resume goes on", async () => {
    const box = project();
    const oma = await box.startHanging({ run: box.hangOnce });
    await untilCheckpoint(box);

    oma.kill("SIGKILL");

    await expectOnlyBystander(box);
    const { name } = box.events("remote-job")[0];
    expect((await box.status("s")).survivors).toMatchObject([{ command: `job ${name} on runner far` }]);
    const endNamesake = await engine.startBystander(name);
    try {
      expectExit(await box.oma(["cleanup", "--yes"]), 0);
      expect(engine.jobs().sort()).toEqual(["bystander", name]);
    } finally {
      await endNamesake();
    }
    expectExit(await box.agent("resume", "s"), 0);
    expect([box.onBranch("early.txt"), box.onBranch("late.txt")]).toEqual(["early", "late"]);
    await expectOnlyBystanderNow(box);
  });

  test("with oma frozen, the job ends when the link has been silent", async () => {
    const box = project(IMPATIENT);
    const oma = await box.startHanging();

    oma.kill("SIGSTOP");
    await expect.poll(() => [...box.sleepers(), ...engine.jobs()]).toEqual(["bystander"]);
    oma.kill("SIGCONT");

    expectExit(await oma.done, 1);
    expect((await box.task("t")).reason).toContain("was lost");
    await expectOnlyBystanderNow(box);
  });

  test("with oma frozen, cancel ends the job by identity", async () => {
    const box = project({ silence_seconds: 3600 });
    const oma = await box.startHanging();

    oma.kill("SIGSTOP");
    expectExit(await box.agent("cancel", "s"), 0);

    expect([...box.sleepers(), ...engine.jobs()]).toEqual(["bystander"]);
    oma.kill("SIGCONT");
    expectExit(await oma.done, 130);
    await expectOnlyBystanderNow(box);
  });

  const losses = {
    "a cut link": (box) => {
      const isClient = ({ command }) => command.split(" ")[0].endsWith(`/${engine.client}`);
      const ours = box.processes().map(({ pid }) => pid);
      const clients = allProcesses().filter((found) => isClient(found) && ours.includes(found.pid));
      expect(clients).not.toEqual([]);
      for (const { pid } of clients) process.kill(pid, "SIGSTOP");
    },
    "a job that the engine kills": (box) => engine.kill(box.events("remote-job")[0]),
  };
  test.each(Object.keys(losses))("%s costs one attempt, from the last checkpoint", async (loss) => {
    const box = project(IMPATIENT);
    const oma = await box.startHanging({ run: box.hangOnce, retries: 1 });
    await untilCheckpoint(box);

    losses[loss](box);

    expectExit(await oma.done, 0);
    expect(await box.task("t")).toMatchObject({ state: "completed", attempts: 2 });
    expect([box.onBranch("early.txt"), box.onBranch("late.txt")]).toEqual(["early", "late"]);
    await expectOnlyBystanderNow(box);
  });

  test("doctor tries the runner", async () => {
    const box = project();

    const { checks } = JSON.parse((await box.oma(["doctor", "--json"])).stdout);

    const detail = expect.stringContaining(`Node ${process.versions.node}, git version`);
    expect(checks.at(-1)).toEqual({ name: "runner far", status: "ok", detail });
    expect(engine.jobs()).toEqual(["bystander"]);
  });
}

/** A task on `runner` fails at once, although it has retries, with a reason that matches `cause`. */
export async function expectCauseNamed(runner, cause, { task = { run: "true" }, flags = [] } = {}) {
  const box = projectWith(runner);

  expectExit(await box.runTask({ ...task, retries: 3 }, ...flags), 1);

  const { tasks, survivors } = await box.status("s");
  expect(tasks[0].reason).toMatch(cause);
  expect([survivors, box.events("backoff")]).toEqual([[], []]);
}

/** `free` makes room in the engine, in which the task's job has had to wait. */
export async function expectQueuedJobNeverStarts(engine, runner, waitsFor, free) {
  const box = projectWith(runner);
  const oma = box.startTask({ run: "true" });
  await expect.poll(() => oma.output.stderr).toMatch(waitsFor);
  expect(await box.task("t")).toMatchObject({ state: "queued", reason: expect.stringMatching(waitsFor) });

  await box.expire();

  expectExit(await oma.done, 124);
  await free();
  expect(engine.jobs()).toEqual(["bystander"]);
  expect(box.events("remote-phase").map(({ phase }) => phase)).not.toContain("running");
}
