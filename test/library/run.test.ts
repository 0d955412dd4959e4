import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { host } from "./support";

const inSession = (body, box) => host(`const session = await openSession(); ${body}`, box);

test("a run resolves with how it ended, and its output is in the log", async () => {
  const box = new Sandbox();
  box.write("sub/file", "");
  const body = `
    const result = await session.run('echo "$WORD" *; exit 3', { cwd: "sub", env: { WORD: "hello" } });
    return [result, fs.readFileSync(result.log, "utf8"), await session.run(["no-such-program"])];`;
  expect(await inSession(body, box)).toMatchObject([
    { state: "failed", exitCode: 3, attempts: 1, survivors: [] },
    "hello file\n",
    { state: "failed", exitCode: 127 },
  ]);
});

test("a failed check is retried, and each result counts only its own attempts", async () => {
  const body = `
    const verify = "test $(wc -l <tries) = 4";
    const run = (retries) => session.run("echo >>tries", { verify, retries, backoffSeconds: 0 });
    return [await run(1), await run(5)];`;
  expect(await inSession(body)).toMatchObject([
    { state: "failed", attempts: 2 },
    { state: "completed", attempts: 2 },
  ]);
});

test("a run's own signal or timeout ends that run alone", async () => {
  const body = `
    const controller = new AbortController();
    const { signal } = controller;
    const [aborted, other] = [session.run(ESCAPING, { signal }), session.run("until [ -e go ]; do sleep 0.01; done")];
    await until("started");
    controller.abort();
    const results = [await aborted, await session.run("touch late", { signal })];
    results.push(await session.run("sleep 600", { timeoutSeconds: 0.05 }), await session.run("touch go"), await other);
    const listeners = require("node:events").getEventListeners(signal, "abort");
    return [results.map(({ exitCode }) => exitCode), fs.existsSync("late"), session.signal.aborted, listeners.length];`;
  expect(await inSession(body)).toEqual([[130, 130, 124, 0, 0], false, false, 0]);
});

test("many runs at once each get their own result", async () => {
  const body = `
    const { signal } = new AbortController();
    const results = await Promise.all(Array.from({ length: 200 }, (_, n) => session.run(\`echo \${n}; exit \${n}\`, { signal })));
    const wrong = results.filter(({ exitCode, log }, n) => exitCode !== n || fs.readFileSync(log, "utf8") !== n + "\\n");
    return [wrong, session.status().tasks.length];`;
  expect(await inSession(body)).toEqual([[], 200]);
});

test("bad arguments reject with an OmaError, and start nothing", async () => {
  const calls = {
    "openSession({ timeoutSecs: 5 })": /did you mean "timeoutSeconds"/,
    "openSession({ timeoutSeconds: NaN })": /timeoutSeconds: expected a number/,
    "openSession({ timeoutSeconds: null })": /timeoutSeconds: expected a number/,
    "openSession({ deadline: Date.now() })": /deadline: expected a Date/,
    "openSession({ deadline: new Date(NaN) })": /not an ISO 8601 time/,
    "openSession({ id: '../x' })": /not a valid name/,
    "openSession(new Date())": /options: expected an object/,
    "session.run('touch ran', AbortSignal.timeout(1))": /options: expected an object/,
    "session.run([])": /command: is empty/,
    "session.run('touch', ['ran'])": /options: expected an object/,
    "session.run('touch ran', { timeout: 5 })": /did you mean "timeoutSeconds"/,
    "session.run('touch ran', { verify: '' })": /verify: is empty/,
    "session.run('touch ran', { env: { 'A=B': 'c' } })": /env.A=B: is not a name/,
    "session.run('touch ran', { cwd: 'nowhere' })": /no such folder/,
    "session.run('touch ran', { stdio: 'inherit', idleTimeoutSeconds: 1 })": /needs stdio/,
  };
  const body = `
    const errors = await Promise.all([${Object.keys(calls)}].map((call) => call.catch((error) => error)));
    return [errors.map((error) => error instanceof OmaError && error.message), session.status().tasks];`;
  expect(await inSession(body)).toEqual([Object.values(calls).map((message) => expect.stringMatching(message)), []]);
});
