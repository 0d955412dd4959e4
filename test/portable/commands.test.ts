import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import npmShim from "cmd-shim";
import { describe, expect } from "vitest";
import { journalOf, test } from "./support/lab";
import { NODE, ON_WINDOWS, script, searchPath, systemPath } from "./support/system";

const PROMPT = '-x "quoted" \\"\r\nline two & echo pwned > pwned | %PATH% !PATH! ^ $(x) `y` \'z\' é試😀\ttail\\';
const WORDS = [PROMPT, "", " ", "a\\\\", '\\\\"', "*", "--flag=a b"];

const recorded = (lab) => JSON.parse(lab.read("record.json"));

test("arguments, stdio and the folder reach the command as they are", async ({ lab }) => {
  const outcome = await lab.oma(["run", "--", ...script("record.js", ...WORDS)], { stdin: PROMPT });

  expect(outcome).toEqual({ code: 0, stdout: "to stdout\n", stderr: "to stderr\n" });
  expect(recorded(lab)).toMatchObject({ args: WORDS, stdin: PROMPT, cwd: systemPath(lab.folder) });
});

test("the exit code is the command's own, or a shell's for what cannot run", async ({ lab }) => {
  lab.write("notes.txt", "");
  const codeOf = async (...command) => (await lab.oma(["run", "--", ...command])).code;

  expect(await codeOf(NODE, "-e", "process.exit(42)")).toBe(42);
  expect(await codeOf("./notes.txt")).toBe(126);
  expect(await codeOf("no-such-program")).toBe(127);
});

test("a prompt reaches an agent that npm installed, byte for byte", async ({ lab }) => {
  // On Windows this is found as agent.cmd, and elsewhere as a shell script.
  const cli = lab.write(
    "npm (x86) & co/node_modules/agent/cli.js",
    readFileSync(join(__dirname, "fixtures/record.js"), "utf8"),
  );
  const bin = join(lab.folder, "npm (x86) & co");
  await npmShim(cli, join(bin, "agent"));
  chmodSync(cli, 0o755);
  lab.configure({ vendors: { mine: { command: ["agent", "{prompt}", "last"] } } });
  lab.write("prompt.md", PROMPT);

  const outcome = await lab.oma(["agent", "spawn", "a", "prompt.md", "--vendor", "mine"], { env: searchPath(bin) });
  expect(outcome).toMatchObject({ code: 0 });
  expect(recorded(lab).args).toEqual([PROMPT, "last"]);
  expect(readdirSync(lab.folder)).not.toContain("pwned");
});

test("a task gets its shell, its variables, no input, and one log for both streams", async ({ lab }) => {
  const [node, record] = script("record.js");
  const task = { id: "tâche", run: `echo first&& "${node}" "${record}" "a b"`, env: { GREETING: "grüß 試" } };
  lab.write("tasks.yaml", JSON.stringify({ tasks: [task] }));

  expect(await lab.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"])).toMatchObject({ code: 0 });
  expect(recorded(lab)).toMatchObject({ args: ["a b"], stdin: "", env: { ...task.env, OMA_EXECUTION_ID: "s" } });
  const { log } = lab.journal("s").find(({ type }) => type === "start");
  expect(lab.read(join(journalOf("s"), "..", log.replace("\\", "/")))).toMatch(/first\s+to stdout\s+to stderr/);
});

test("a log's path may be longer than Windows' classic limit", async ({ lab }) => {
  lab.write("tasks.yaml", JSON.stringify({ tasks: [{ id: "t".repeat(100), run: script("record.js") }] }));
  expect(await lab.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s".repeat(100)])).toMatchObject({
    code: 0,
  });
});

describe.runIf(ON_WINDOWS)("on Windows", () => {
  test("a batch file gets the arguments that are safe, and is refused others", async ({ lab }) => {
    const [node, record] = script("record.js");
    lab.write("my tool.bat", '@echo off\r\necho in the batch file\r\n"%RUNTIME%" "%SCRIPT%" %*\r\nexit /b 7\r\n');
    const run = (...args) => lab.oma(["run", "--", ".\\my tool", ...args], { env: { RUNTIME: node, SCRIPT: record } });

    expect(await run("%PATH%")).toMatchObject({ code: 126, stdout: "", stderr: expect.stringContaining("batch file") });
    const safe = ["plain", "a & b | c > d", "", "dir with space\\"];
    expect(await run(...safe)).toMatchObject({ code: 7, stdout: expect.stringContaining("in the batch file") });
    expect(recorded(lab).args).toEqual(safe);
  });

  test("a task's variable replaces one of another spelling, in the search too", async ({ lab }) => {
    const [node, record] = script("record.js");
    lab.write("tools/only-here.cmd", '@SET "FROM_SHIM=yes"\r\n@"%RUNTIME%" "%SCRIPT%" %*\r\n');
    const env = { pAtH: systemPath(join(lab.folder, "tools")), RUNTIME: node, SCRIPT: record };
    lab.write("tasks.yaml", JSON.stringify({ tasks: [{ run: ["only-here"], env }] }));

    expect(await lab.oma(["agent", "parallel", "tasks.yaml"])).toMatchObject({ code: 0 });
    const seen = recorded(lab).env;
    expect(Object.entries(seen).filter(([name]) => /^path$/i.test(name))).toEqual([["pAtH", env.pAtH]]);
    expect(seen.FROM_SHIM).toBe("yes");
  });

  test("a damaged executable is reported, not run", async ({ lab }) => {
    lab.write("broken.exe", "MZ, but no more");
    expect(await lab.oma(["run", "--", "./broken"])).toMatchObject({
      code: 126,
      stderr: expect.stringContaining("broken.exe"),
    });
  });
});
