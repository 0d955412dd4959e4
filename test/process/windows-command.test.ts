import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pnpmShim from "@zkochan/cmd-shim";
import npmShim from "cmd-shim";
import { describe, expect, onTestFinished, test } from "vitest";
import { Environment, readVariable } from "../../lib/process/environment";
import { resolveOnWindows } from "../../lib/process/windows/command";

const NODE = "C:\\node\\node.exe";
const CMD = "D:\\Win\\System32\\cmd.exe";
const PROMPT = 'a "b"\n%PATH% & c\\';
const QUOTED_PROMPT = '"a \\"b\\"\n%PATH% & c\\\\"';

/** Resolves a command on a disk that holds only `contents`. */
function resolve(command, contents, variables = {}, cwd = "C:\\work") {
  const disk = new Map(Object.entries(contents).map(([path, text]) => [path.toLowerCase(), text]));
  const files = { isFile: (path) => disk.has(path.toLowerCase()), read: (path) => disk.get(path.toLowerCase()) };
  const defaults = { Path: "C:\\bin;C:\\node", SYSTEMROOT: "D:\\Win" };
  return resolveOnWindows(command, { cwd, files, variables: { ...defaults, ...variables } });
}

const failure = (exitCode, text) => expect.objectContaining({ exitCode, message: expect.stringContaining(text) });

describe("the search", () => {
  const disk = { "C:\\bin\\x": "", "C:\\bin\\x.com": "", "C:\\bin\\x.exe": "", "C:\\node\\x.exe": "" };

  test("goes by folder, then by PATHEXT", () => {
    expect(resolve(["x"], disk).program).toBe("C:\\bin\\x.com");
    expect(resolve(["x"], disk, { PathExt: ".JS;.EXE;.COM" }).program).toBe("C:\\bin\\x.exe");
    expect(resolve(["x.exe"], disk).program).toBe("C:\\bin\\x.exe");
    expect(resolve(["x"], disk, { PATH: "C:\\node" }).program).toBe("C:\\node\\x.exe");
  });

  test("takes a dot for part of the name, and quotes for protection of a semicolon", () => {
    const found = resolve(["python3.12"], { "C:\\a;b\\python3.12.exe": "" }, { Path: 'C:\\bin;"C:\\a;b"' });
    expect(found.program).toBe("C:\\a;b\\python3.12.exe");
  });

  test("looks in the working folder only when asked to", () => {
    const planted = { "C:\\work\\git.exe": "" };
    expect(() => resolve(["git"], planted, { Path: ';C:\\bin;;""' })).toThrow(failure(127, "git: command not found"));
    expect(resolve(["./git"], planted).program).toBe("C:\\work\\git.exe");
  });

  test("says so when the file is there, but is no program", () => {
    expect(() => resolve(["x.ps1"], { "C:\\bin\\x.ps1": "" })).toThrow(failure(126, "through its interpreter"));
  });
});

describe("a shim", () => {
  /** The text that a package manager's own library writes. */
  async function shimFor(write, firstLine, target = "cli.js") {
    const folder = mkdtempSync(join(tmpdir(), "oma-shim-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    mkdirSync(join(folder, "my pkg"));
    writeFileSync(join(folder, "my pkg", target), `${firstLine}\n`);
    await write(join(folder, "my pkg", target), join(folder, "agent"));
    return { "C:\\bin\\agent.cmd": readFileSync(join(folder, "agent.cmd"), "utf8"), [NODE]: "" };
  }
  const pnpm = (from, to) => pnpmShim(from, to, { createCmdFile: true, nodePath: "C:\\store" });

  describe.each([
    ["npm", npmShim],
    ["pnpm", pnpm],
  ])("by %s", (_, write) => {
    test("leads to Node, with no cmd.exe", async () => {
      const { program, argv } = resolve(["agent", PROMPT], await shimFor(write, "#!/usr/bin/env node --no-warnings"));
      expect(program).toBe(NODE);
      expect(argv).toEqual([
        NODE,
        "--no-warnings",
        expect.stringMatching(/^"C:\\bin\\+my pkg\\cli.js"$/),
        QUOTED_PROMPT,
      ]);
    });

    test("prefers the Node beside it", async () => {
      const disk = { ...(await shimFor(write, "#!/usr/bin/env node")), "C:\\bin\\node.exe": "" };
      expect(resolve(["agent"], disk).program).toBe("C:\\bin\\node.exe");
    });

    test("leads to a native program", async () => {
      const disk = { ...(await shimFor(write, "MZ", "agent.exe")), "C:\\bin\\my pkg\\agent.exe": "" };
      expect(resolve(["agent", PROMPT], disk).argv).toEqual(['"C:\\bin\\my pkg\\agent.exe"', QUOTED_PROMPT]);
    });
  });

  // cmd-shim 9.0.2 wrote this one. That version does not support Node 20.
  test("by npm 12 leads to Node, with no cmd.exe", () => {
    const shim = readFileSync(join(__dirname, "../fixtures/npm-12-shim.cmd"), "utf8");
    const { argv } = resolve(["agent", PROMPT], { "C:\\bin\\agent.cmd": shim, [NODE]: "" });
    expect(argv).toEqual([NODE, "--no-warnings", expect.stringMatching(/^C:\\bin\\+c\.js$/), QUOTED_PROMPT]);
  });

  test("by pnpm sets NODE_PATH", async () => {
    const disk = await shimFor(pnpm, "#!/usr/bin/env node");
    expect(resolve(["agent"], disk, { Node_Path: "E:\\mine" }).variables.NODE_PATH).toMatch(/store;E:\\mine$/);
    expect(resolve(["agent"], disk).variables.NODE_PATH).toMatch(/store$/);
  });

  test("may lead to another, but a loop ends", async () => {
    const disk = {
      ...(await shimFor(npmShim, "#!/usr/bin/env node")),
      "C:\\bin\\yarned.cmd": '@"%~dp0\\agent.cmd"   %*',
    };
    expect(resolve(["yarned", PROMPT], disk).argv.at(-1)).toBe(QUOTED_PROMPT);
    expect(resolve(["loop"], { "C:\\bin\\loop.cmd": "@loop %*" }).program).toBe(CMD);
  });

  test.each([
    "cd \\\r\nnode x.js %*",
    "node x.js %*\r\nnode y.js %*",
    "node x.js %* > log",
    'node "%1" %*',
    "set /p X=\r\nnode x.js %*",
    "call other %*",
    "start node x.js %*",
    "echo %*",
  ])("is not what %j is: that goes to cmd.exe, or is refused", (text) => {
    const disk = { "C:\\bin\\tool.bat": text, [NODE]: "" };
    const { program, argv } = resolve(["tool", "a & b"], disk);
    expect([program, argv.at(-1)]).toEqual([CMD, '""C:\\bin\\tool.bat" "a & b""']);
    expect(() => resolve(["tool", PROMPT], disk)).toThrow(failure(126, "is a batch file"));
  });
});

test("what Windows would cut, or run in the wrong folder, is refused", () => {
  expect(() => resolve(["node", "x".repeat(40_000)], { [NODE]: "" })).toThrow(failure(126, "the limit is 32766"));
  expect(() => resolve(`echo ${"x".repeat(9000)}`, {})).toThrow(failure(126, "the limit is 8191"));
  expect(() => resolve("del *.tmp", {}, {}, "\\\\server\\share")).toThrow("cannot work in");
});

test("names of variables ignore case on Windows, and only there", () => {
  const inherited = { Path: "old", Temp: "t", KEPT: "k" };
  const overrides = { path: "first", PATH: "new", TEMP: undefined };
  expect(new Environment(inherited, "win32").block(overrides)).toBe("KEPT=k\0PATH=new\0");
  expect(new Environment(inherited, "linux").block(overrides)).toBe("Path=old\0Temp=t\0KEPT=k\0path=first\0PATH=new\0");
  expect([readVariable(inherited, "PATH", "win32"), readVariable(inherited, "PATH", "linux")]).toEqual([
    "old",
    undefined,
  ]);
});
