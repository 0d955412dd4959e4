import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LogFollower } from "../../lib/session/log-follower";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";

const STREAMS = join(__dirname, "../vendors/streams");
const PARALLEL = ["agent", "parallel", "tasks.yaml", "--session-id", "s"];
const logs = (box, ...words) => box.oma(["agent", "logs", "s", ...words]);
const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

async function ran(tasks, box = new Sandbox()) {
  box.write("tasks.yaml", Array.isArray(tasks) ? { tasks } : tasks);
  await box.oma(PARALLEL);
  return box;
}

test("one task with one plain log is just its text", async () => {
  const box = await ran([
    { id: "a", run: "echo one; printf two >&2; false" },
    { id: "b", run: "echo other" },
  ]);
  expect(await logs(box, "a")).toEqual({ code: 0, stdout: "one\ntwo\n", stderr: "" });
});

test("setup, attempts and checks come in order, task by task, under headings", async () => {
  const box = await ran({
    setup: "echo ready",
    tasks: [
      { id: "a", run: "echo try $OMA_ATTEMPT", verify: "test -e x || { touch x; echo no; exit 3; }", retries: 1 },
      { id: "b", run: "printf b" },
    ],
  });
  expect((await logs(box)).stdout.replace(/after \S+s/, "after T").split("\n\n")).toEqual([
    "==> project, setup <==\nready",
    "==> a, attempt 1: command <==\ntry 1",
    "==> a, attempt 1: verify <==\nno\n[exit 3 after T]",
    "==> a, attempt 2: command <==\ntry 2",
    "==> a, attempt 2: verify <==",
    "==> b, attempt 1: command <==\nb\n",
  ]);
});

test.each(["claude", "codex", "gemini", "qwen", "opencode"])("%s's stream is read as text", async (vendor) => {
  const box = new Sandbox();
  box.program(vendor, `cat ${STREAMS}/${vendor}.jsonl; echo careful >&2`);
  await ran([{ id: "a", agent: "x", task: "go", vendor }], box);

  const { stdout } = await logs(box);
  expect(stdout).toMatch(/^> .*echo hello.*\n {4}hello\n/m);
  expect(stdout).toMatch(/\nMOCK_FINAL_ANSWER\nstderr: careful\n$/);
  expect(stdout).not.toContain('"type"');

  const raw = await logs(box, "--raw");
  expect(raw.stdout).toBe(readFileSync(`${STREAMS}/${vendor}.jsonl`, "utf8"));
  expect(raw.stderr).toContain("careful");

  const lines = (await logs(box, "--json")).stdout.trimEnd().split("\n");
  const step = { task: "a", attempt: 1, step: "agent" };
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    expect.arrayContaining([
      { ...step, type: "start", vendor },
      { ...step, type: "text", text: "MOCK_FINAL_ANSWER" },
      { ...step, type: "end", exitCode: 0, stopReason: null },
    ]),
  );
});

test("escape codes come out only with --raw", async () => {
  const box = new Sandbox();
  const text = "\x1b[31mred\x1b[0m \x1b]0;title\x07\u009b2J10%\r20%\r\n";
  box.write("text", text);
  await ran([{ id: "a", run: "cat text" }], box);
  expect((await logs(box)).stdout).toBe("red 10%\n20%\n");
  expect((await logs(box, "--raw")).stdout).toBe(text);
  const { stdout } = await logs(box, "--json");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(stdout.split("\n")[1]).text).toBe(text);
});

test("-f follows new steps and tasks, and ends with the work", async () => {
  const box = new Sandbox();
  box.write("tasks.yaml", {
    tasks: [
      { id: "a", run: `printf early; touch began; ${waitFor("go")}; echo ' late'`, verify: "echo checked" },
      { id: "b", run: `echo second; ${waitFor("end")}`, needs: ["a"] },
    ],
  });
  box.start(PARALLEL);
  await box.until("began");
  const all = box.start(["agent", "logs", "s", "-f"]);
  const one = box.start(["agent", "logs", "s", "a", "-f"]);
  await expect.poll(() => [all.output.stdout.endsWith("[a] early"), one.output.stdout]).toEqual([true, "early"]);
  box.write("go", "");
  expect((await one.done).stdout).toBe("early late\n\n==> a, attempt 1: verify <==\nchecked\n");
  box.write("end", "");
  const { code, stdout } = await all.done;
  expect(code).toBe(0);
  expect(stdout).toMatch(/\[a\] early late\n.*\n\[a\] checked\n.*\n\[b\] second\n$/);
});

test("-f ends when the command that ran the task is killed", async () => {
  const box = new Sandbox();
  box.write("tasks.yaml", { tasks: [{ id: "a", run: "echo up; touch began; sleep 600" }] });
  const job = box.start(PARALLEL);
  await box.until("began");
  const follower = box.start(["agent", "logs", "s", "-f"]);
  await expect.poll(() => follower.output.stdout).toBe("up\n");
  job.kill("SIGKILL");
  expect(await follower.exited).toBe(0);
});

test("a reader that leaves ends it quietly", async () => {
  const box = await ran([{ id: "a", run: "seq 1000000" }]);
  expect(await box.sh("set -o pipefail; oma agent logs s | head -1")).toEqual({ code: 0, stdout: "1\n", stderr: "" });
});

test("a line larger than the heap is passed on from a plain log, and noted in a stream", async () => {
  const box = new Sandbox();
  const line = "head -c 100000000 /dev/zero | tr '\\0' x; echo";
  fakeClaude(box, { script: `${line}; cat ${STREAMS}/claude.jsonl` });
  const tasks = [
    { id: "plain", run: line },
    { id: "agent", agent: "x", task: "go" },
  ];
  await ran(tasks, box);
  const env = { NODE_OPTIONS: "--max-old-space-size=48" };
  expect((await box.sh("oma agent logs s plain | wc -c", { env })).stdout).toBe("100000001\n");
  expect((await box.sh("oma agent logs s agent", { env })).stdout).toMatch(
    /^==>.*\nnote: a line of over .*\nRunning it/,
  );
});

test("says so when there is no such task, or no log", async () => {
  const box = new Sandbox();
  await box.oma(["run", "--session-id", "s", "--", "true"]);
  expect(await logs(box, "nope")).toMatchObject({ code: 125, stderr: expect.stringContaining('no task "nope"') });
  expect(await logs(box)).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("no logs") });
});

test("however a file grows, its pieces add up to it, and only over-long lines are cut", () => {
  const box = new Sandbox();
  const limit = 200_000;
  const write = fc.tuple(fc.nat(150_000), fc.boolean()).map(([size, ends]) => "x".repeat(size) + (ends ? "\n" : ""));
  const property = fc.property(fc.array(write, { maxLength: 8 }), (writes) => {
    const file = new LogFollower(box.path("log"), limit);
    const pieces = [];
    for (let count = 0; count <= writes.length; count++) {
      box.write("log", writes.slice(0, count).join(""));
      for (let piece = file.readPiece(); piece; piece = file.readPiece()) pieces.push(piece);
    }
    const whole = [...pieces, file.takeUnfinishedPiece()].map(({ bytes }) => bytes).join("");
    expect(whole === writes.join("")).toBe(true);
    for (const { bytes, isRest } of pieces.filter(({ bytes }) => bytes.length > 0))
      expect(isRest || bytes.at(-1) === 10 || bytes.length > limit).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
