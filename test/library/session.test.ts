import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { host, writeHost } from "./support";

test.each([
  ["the deadline", "await openSession({ id: 's', timeoutSeconds: 0.05 })", "timeout", 124],
  ["cancel()", "await session.cancel()", "cancelled", 130],
  ["oma agent cancel", "require('node:child_process').exec('oma agent cancel s')", "cancelled", 130],
  ["close()", "await session.close()", "interrupted", 143],
])("%s stops the tree, aborts the signal and refuses more", async (_what, stop, state, exitCode) => {
  const body = `
    const session = await openSession({ id: "s", timeoutSeconds: 600 });
    const running = session.run(ESCAPING);
    await until("started");
    ${stop};
    return [await running, await session.run("touch late"), session.signal.reason.exitCode, fs.existsSync("late")];`;
  expect(await host(body)).toMatchObject([{ state, exitCode }, { state, exitCode, attempts: 0 }, exitCode, false]);
});

test("the signal stops the host's own work at the deadline, with nothing running", async () => {
  const body = `
    const { signal } = await openSession({ timeoutSeconds: 0.3 });
    return require("node:timers/promises").setTimeout(600_000, 0, { signal }).catch(({ cause }) => cause.exitCode);`;
  expect(await host(body)).toBe(124);
});

test("`await using` stops what is running, even when the block throws, and leaves the session open", async () => {
  const box = new Sandbox();
  const body = `
    let running;
    async function work() {
      await using session = await openSession({ id: "s" });
      running = session.run(ESCAPING);
      await until("started");
      throw new Error("the host's own");
    }
    const { message } = await work().catch((error) => error);
    return [message, await Promise.race([running, "running"]), await (await openSession({ id: "s" })).run("true")];`;
  // Through tsx, because Node 20 does not know the syntax.
  const { stdout } = await box.spawn([
    process.execPath,
    "--import",
    require.resolve("tsx"),
    writeHost(box, body, "host.cts"),
  ]).done;
  expect(JSON.parse(stdout)).toMatchObject(["the host's own", { state: "interrupted" }, { state: "completed" }]);
});

test("it installs no handlers, sets no exit code, and gives back its descriptors", async () => {
  const body = `
    const use = async () => { const session = await openSession(); await session.run("exit 3"); return session; };
    const handlers = () => process.eventNames().map((name) => [String(name), process.listenerCount(name)]);
    const before = handlers();
    const session = await use();
    const during = handlers();
    await session.close();
    const descriptors = async () => (await fs.promises.readdir("/proc/self/fd")).length;
    const open = await descriptors();
    for (let round = 0; round < 20; round++) await (await use()).close();
    return { before, during, leaked: (await descriptors()) - open };`;
  const { before, during, leaked } = await host(body);
  expect(during).toEqual(before);
  // The last keeper's pipe may still be closing.
  expect(leaked).toBeLessThan(3);
});

test("a session that is never closed does not keep the host alive, but a run does", async () => {
  const box = new Sandbox();
  await host('void (await openSession({ timeoutSeconds: 600 })).run("sleep 0.3; touch done");', box);
  expect(box.has("done")).toBe(true);
});

test.each([
  ["is killed", 'process.kill(process.pid, "SIGKILL")', 137],
  ["gets a TERM that it does not handle", 'process.kill(process.pid, "SIGTERM")', 143],
  ["exits", "process.exit(7)", 7],
  ["throws", "throw new Error()", 1],
])("nothing is left when the host %s in the middle of a run", async (_how, end, code) => {
  const box = new Sandbox();
  const program = writeHost(box, `void (await openSession()).run(ESCAPING); await until("started"); ${end};`);
  expect(await box.spawn([process.execPath, program]).exited).toBe(code);
  await expect.poll(() => box.processes()).toEqual([]);
});

test("the deadline holds while the host blocks its event loop", async () => {
  const body = `
    const session = await openSession({ graceSeconds: 0 });
    const running = session.run("echo $$ >pid.new; mv pid.new pid; exec sleep 600", { timeoutSeconds: 2 });
    await until("pid");
    const entry = "/proc/" + fs.readFileSync("pid", "utf8").trim();
    while (fs.existsSync(entry)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    return running;`;
  expect(await host(body)).toMatchObject({ state: "timeout", exitCode: 124 });
});

test("worker threads share a session", async () => {
  const box = new Sandbox();
  const work = 'const { exitCode } = await (await openSession({ id: "s" })).run("true"); process.exit(exitCode);';
  writeHost(box, work, "worker.cjs");
  const body = `
    const [{ Worker }, { once }] = [require("node:worker_threads"), require("node:events")];
    const codes = await Promise.all([1, 2, 3, 4].map(() => once(new Worker("./worker.cjs"), "exit")));
    return [codes.flat(), (await openSession({ id: "s" })).status().tasks.map(({ state }) => state)];`;
  expect(await host(body, box)).toEqual([[0, 0, 0, 0], Array(4).fill("completed")]);
});

test("a worker thread that is terminated takes its tree with it, while the host lives on", async () => {
  const box = new Sandbox();
  writeHost(box, 'await (await openSession({ id: "s" })).run(ESCAPING);', "worker.cjs");
  const body = `
    const worker = new (require("node:worker_threads").Worker)("./worker.cjs");
    await until("started");
    await worker.terminate();
    fs.writeFileSync("terminated", "");
    await until("go");`;
  const { pid, exited } = box.spawn([process.execPath, writeHost(box, body)]);
  await box.until("terminated");
  await expect.poll(() => box.processes().map((one) => one.pid)).toEqual([pid]);
  expect((await box.status("s")).running).toBe(false);
  box.write("go", "");
  expect(await exited).toBe(0);
});
