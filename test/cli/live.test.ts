import { expect, test } from "vitest";
import { EmulatedTerminal } from "../support/emulated-terminal";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";

const PARALLEL = "oma agent parallel tasks.yaml --session-id s --timeout 10m";
const UNTIL_GO = "until [ -e go ]; do sleep 0.05; done";
const WAITING = { id: "a", run: `echo working; touch began; ${UNTIL_GO}` };
const [CTRL_C, CTRL_Q, CTRL_S, CTRL_Z] = ["\x03", "\x11", "\x13", "\x1a"];

function project(tasks, settings = {}) {
  const box = new Sandbox();
  box.write("tasks.yaml", { ...settings, tasks });
  return box;
}

const frames = (text) => text.match(/ left\b/g)?.length ?? 0;

test("shows the budget and each task, lets messages through, and leaves only the summary", async () => {
  const agent = { id: "api", agent: "backend", task: "go", verify: "test -e x || ! touch x", retries: 1 };
  const box = project([agent, { id: "docs", run: "true", needs: ["api"] }]);
  const content = [{ type: "tool_use", name: "Bash", input: { command: "npm test" } }];
  box.write("event", `${JSON.stringify({ type: "assistant", message: { content } })}\n`);
  fakeClaude(box, { script: `[ $n = 1 ] || { cat event; ${UNTIL_GO}; }`, tokens: 1500 });
  const terminal = new EmulatedTerminal(box, `echo before; ${PARALLEL}`);

  await expect.poll(terminal.text).toContain("Bash: npm test");
  expect(terminal.text().split("\n")).toEqual([
    "before",
    expect.stringMatching(/^oma: session s, deadline/),
    expect.stringMatching(/^oma: \[api\] the check .* trying again in 0.5s$/),
    expect.stringMatching(/^s {2}━+─* {2}\d+m \d+s left of 10m 00s$/),
    expect.stringMatching(/^. api +claude +try 2\/2 +[\d.]+s +1.5k tok {2}Bash: npm test$/),
    expect.stringMatching(/^· docs +pending +needs api$/),
    "1 running, 1 pending, 1.5k tokens, ~$0.0060",
  ]);
  box.write("go", "");
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toMatch(/^before\noma: session.*\noma: \[api\].*\n\nSession s: 2 completed/);
});

test("shows the project's setup while the tasks wait for it", async () => {
  const box = project([{ id: "a", run: "true" }], { setup: WAITING.run });
  await expect.poll(new EmulatedTerminal(box, PARALLEL).text).toMatch(/\(project\) +setup .* working\n. a +pending/);
});

test("a task's escape codes do not reach the terminal, and NO_COLOR leaves no colour", async () => {
  const box = project([{ id: "a", run: `cat text; ${UNTIL_GO}` }]);
  box.write("text", "\x1b[2J\x1b]0;title\x07\x1b[35mhello\u009b2J\x07\n\x1b[0m\n");
  const terminal = new EmulatedTerminal(box, PARALLEL, { env: { NO_COLOR: "1" } });
  await expect.poll(terminal.text).toMatch(/s {2}hello\n/);
  box.write("go", "");
  await terminal.exited;
  const codes = new Set(terminal.bytes.match(/[^\P{Cc}\r\n](\[\??\d*[a-z])?/giu).map((code) => code.slice(1)));
  expect([...codes].sort()).toEqual(["[2K", "[?2026h", "[?2026l", "[?25h", "[?25l", "[?7h", "[?7l", "[A"]);
});

test("fits a small window, and follows a resize", async () => {
  const others = Array.from({ length: 500 }, (_, index) => ({ id: `t${index}`, run: "true", needs: ["a"] }));
  const box = project([...others, { id: "a", run: `seq -s ' ' 100; ${UNTIL_GO}` }]);
  const terminal = new EmulatedTerminal(box, PARALLEL, { columns: 50, rows: 6 });
  await expect.poll(terminal.text).toMatch(/ a +command .*…\n1 running, 500 pending \(498 not shown\)$/);
  terminal.resize(120, 40);
  await expect.poll(terminal.text).toMatch(/ 20 21 .*\n.*\(464 not shown\)$/);
  expect(frames(terminal.text())).toBe(1);
});

test("a narrowed window wraps the old frame, and none of it stays", async () => {
  const box = project([{ id: "a", run: `seq -s ' ' 100; ${UNTIL_GO}` }]);
  const terminal = new EmulatedTerminal(box, PARALLEL);
  await expect.poll(terminal.text).toContain("1 2 3");
  terminal.resize(30, 24);
  await expect.poll(terminal.text).toMatch(/\(in [^)]*\)\n[^\n]*left\n. a +command +\S+\n1 running$/);
});

test("says that a stop is under way, and a second Ctrl-C skips the grace", async () => {
  const box = project([{ id: "a", run: "trap '' TERM; echo stubborn; sleep 600" }]);
  const terminal = new EmulatedTerminal(box, `exec ${PARALLEL} --grace-seconds 500`);
  await expect.poll(terminal.text).toContain("stubborn");
  terminal.type(CTRL_C);
  await expect.poll(terminal.text).toMatch(/\nstopping: the session was cancelled; Ctrl-C now skips the grace \(8m/);
  terminal.type(CTRL_C);
  expect(await terminal.exited).toBe(130);
  expect(terminal.text()).toMatch(/^oma: session.*\n\nSession s: 1 cancelled/);
});

test("a killed oma leaves the cursor showing, on a line of its own", async () => {
  const box = project([WAITING]);
  const terminal = new EmulatedTerminal(box, `${PARALLEL}; echo next`);
  await expect.poll(terminal.text).toContain("working");
  process.kill(box.journal("s").find(({ type }) => type === "join").process.pid, "SIGKILL");
  await terminal.exited;
  expect(terminal.text()).toMatch(/\n1 running\n(.|\n)*next$/);
  expect(terminal.emulator.modes.wraparoundMode).toBe(true);
  expect(terminal.bytes.match(/\[\?25[hl]/g).at(-1)).toBe("[?25h");
});

test("a stalled terminal holds up no work, and gets no backlog of frames", async () => {
  const steps = Array.from({ length: 20 }, (_, index) => ({ id: `t${index}`, run: "sleep 0.15", needs: ["a"] }));
  const box = project([WAITING, ...steps], { concurrency: 1 });
  const terminal = new EmulatedTerminal(box, PARALLEL);
  await expect.poll(terminal.text).toContain("working");
  terminal.type(CTRL_S);
  box.write("go", "");
  await expect.poll(() => box.journal("s").at(-1).type).toBe("leave");
  expect(terminal.text()).not.toContain("Session s");
  const before = frames(terminal.bytes);
  terminal.type(CTRL_Q);
  expect(await terminal.exited).toBe(0);
  expect(frames(terminal.bytes) - before).toBeLessThan(5);
});

test("in the background it prints lines, and back in the foreground it draws below the shell's text", async () => {
  const box = project([WAITING, { id: "b", run: "echo later; sleep 600", needs: ["a"] }]);
  const terminal = new EmulatedTerminal(box, "PS1='$ ' exec bash --norc");
  terminal.type(`${PARALLEL}\n`);
  await expect.poll(terminal.text).toContain("working");
  terminal.type(CTRL_Z);
  await expect.poll(terminal.text).toContain("Stopped");
  terminal.type("bg; sleep 1; touch go\n");
  await expect.poll(terminal.text).toContain("oma: [b] attempt 1: command");
  // One may have been on its way when Ctrl-Z came.
  expect(frames(terminal.bytes.split("Stopped")[1])).toBeLessThanOrEqual(1);
  terminal.type("fg\n");
  await expect.poll(terminal.text).toMatch(/\[b\] attempt 1: command\n(.|\n)*left(.|\n)*later/);
});

test.each([
  ["CI is set", `CI=true ${PARALLEL}`],
  ["the terminal is dumb", `TERM=dumb ${PARALLEL}`],
  ["it is piped", `${PARALLEL} 2>&1 | cat`],
  ["a script runs it beside others", `${PARALLEL} & wait`],
])("prints plain lines when %s", async (_, script) => {
  const terminal = new EmulatedTerminal(project([{ id: "a", run: "sleep 0.3" }]), script);
  await terminal.exited;
  expect(terminal.text()).toContain("oma: [a] attempt 1: command\noma: [a] completed\n");
  expect(terminal.bytes).not.toContain("\x1b");
});

test("only a run that draws loads the live view", async () => {
  const box = project([{ id: "a", run: "true" }]);
  const spy = `const fs = require("fs"), read = fs.readFileSync, paths = [];
    fs.readFileSync = (path, ...rest) => paths.push(path) && read(path, ...rest);
    process.on("exit", () => fs.writeFileSync("loaded", paths.join()));`;
  const env = { NODE_OPTIONS: `--require ${box.write("spy.cjs", spy)}` };
  const loadsIt = async (script) => {
    await new EmulatedTerminal(box, script, { env }).exited;
    return box.read("loaded").includes("live-view");
  };
  expect(await loadsIt("oma run -- true")).toBe(false);
  expect(await loadsIt("oma agent parallel tasks.yaml 2>&1 | cat")).toBe(false);
  expect(await loadsIt("oma agent parallel tasks.yaml")).toBe(true);
});

test("status --watch follows the latest session, on a terminal and in a pipe, and ends with its status", async () => {
  const box = project([WAITING, { id: "b", run: "true", needs: ["a"] }]);
  box.sh(PARALLEL);
  await box.until("began");
  const terminal = new EmulatedTerminal(box, "oma agent status --watch");
  const piped = box.start(["agent", "status", "s", "--watch"]);
  await expect.poll(terminal.text).toMatch(/left of 10m 00s\n. a +command .* working\n/);
  await expect.poll(() => piped.output.stdout).toBe("Watching s: 1 running, 1 pending\n");
  box.write("go", "");
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toMatch(/^Session s: 2 completed/);
  expect((await piped.done).stdout).toContain("[a] completed\n[b] attempt 1: command\n[b] completed\nSession s:");
});

test("status --watch without a session to watch is an error", async () => {
  const { code, stderr } = await new Sandbox().oma(["agent", "status", "--watch"]);
  expect([code, stderr]).toEqual([125, expect.stringContaining("no session to watch")]);
});
