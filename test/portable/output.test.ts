import { expect } from "vitest";
import { test } from "./support/lab";
import { NODE, OMA } from "./support/system";

const COUNT = "for (let n = 1; n <= 300; n++) require('fs').writeSync(1, String(n).padEnd(9999) + '\\n')";
const RETRY = ["run", "--retries", "1", "--backoff-seconds", "0", NODE, "-e"];
const ECHO_AND_FAIL = "process.stdin.pipe(process.stdout); process.exitCode = 1";

test("a log keeps its start and its end within max_log_mb", async ({ lab }) => {
  lab.write("tasks.yaml", JSON.stringify({ tasks: [{ id: "t", run: [NODE, "-e", COUNT], max_log_mb: 1 }] }));
  expect((await lab.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"])).code).toBe(0);

  const log = lab.read(".agents/state/executions/s/logs/t.1.command.log");
  expect(log.length).toBeLessThanOrEqual(2 ** 20);
  expect(log.replaceAll(/ +\n/g, "\n")).toMatch(/^1\n2\n[\d\n]+\[oma: \d+ bytes were dropped.*\n[\d\n]+299\n300\n$/);
  expect(lab.read(".agents/state/executions/s/endings")).toMatch(/^\w+ 0 finished\n$/);
});

test("output that is passed on by way of a bounded log stays whole", async ({ lab }) => {
  const flags = ["--idle-timeout-seconds", "600", "--max-log-mb", "1"];
  const { stdout } = await lab.oma(["run", ...flags, NODE, "-e", COUNT]);
  expect(stdout.trim().split(/\s+/)).toEqual(Array.from({ length: 300 }, (_, index) => String(index + 1)));
});

test("a retry gets the same input from a file", async ({ lab }) => {
  expect((await lab.oma([...RETRY, ECHO_AND_FAIL], { stdin: "task\n" })).stdout).toBe("task\ntask\n");
});

test("a retry gets the same input from a pipe", async ({ lab }) => {
  const words = JSON.stringify([OMA, ...RETRY, ECHO_AND_FAIL]);
  const options = "{ input: 'task', stdio: ['pipe', 1, 2] }";
  const { stdout } = await lab.node([
    "-e",
    `require('child_process').spawnSync(process.execPath, ${words}, ${options})`,
  ]);
  expect(stdout).toBe("tasktask");
});

test("oma timeout gives the command's exit code, or 124", async ({ lab }) => {
  expect((await lab.oma(["timeout", "1h", NODE, "-e", "process.exit(3)"])).code).toBe(3);
  expect((await lab.oma(["timeout", "0.2", NODE, "-e", "setInterval(() => {}, 1000)"])).code).toBe(124);
});
