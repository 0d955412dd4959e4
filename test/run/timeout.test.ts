import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nameSignal, parseInterval, parseSignal } from "../../lib/cli/timeout-words";
import { OMA, Sandbox } from "../support/sandbox";

const GNU = "/usr/bin/timeout";
const hasGnu = /GNU coreutils/.test(spawnSync(GNU, ["--version"], { encoding: "utf8" }).stdout ?? "");
const WAIT = ": >ready; while :; do sleep 0.02; done 2>/dev/null";

/**
 * How a `timeout` ends, and what was printed. `signal` is sent to it once the command is ready. ALRM stands for the end
 * of the duration, so that no test depends on how soon a shell sets its traps.
 */
async function observe(box, program, words, signal) {
  const env = { ...box.env, LC_ALL: "C" };
  const child = spawn(program, words, { cwd: box.dir, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const closed = once(child, "close");
  if (signal) await box.until("ready").then(() => child.kill(signal));
  const [code, diedOf] = await closed;
  // GNU's KILL reaches its own process group, and so itself. A shell shows 137 either way.
  const end = diedOf === "SIGKILL" ? 137 : (diedOf ?? code);
  return {
    end,
    output: [125, 126, 127].includes(code) ? output !== "" : output.replaceAll(GNU, "timeout").split("\n").sort(),
  };
}

function omaAsTimeout(box) {
  symlinkSync(OMA, box.path("../bin/timeout"));
  return box.path("../bin/timeout");
}

describe.runIf(hasGnu)("as GNU timeout does", () => {
  test.each([
    ["10 sh -c", "echo out; echo err >&2; exit 2"],
    ["0 sh -c", "sleep 0.05; exit 124"],
    ["1e300d true"],
    ["inf echo -s -- --help"],
    ["0.000001 sleep 600"],
    [".1 sleep 600"],
    ["--preserve-status .1 sleep 600"],
    ["--pres --sig INT -- .1s sleep 600"],
    ["-sKILL .1 sleep 600"],
    ["10 sh -c", "kill -INT $$"],
    ["10 sh -c", "kill -USR1 $$"],
    ["1h sh -c", `trap 'echo TERM; exit 0' TERM; ${WAIT}`, "SIGALRM"],
    ["-vs usr1 --preserve-status 1h sh -c", `trap 'exit 3' USR1; ${WAIT}`, "SIGALRM"],
    ["-v -s0 --kill-after=.1 1h sh -c", WAIT, "SIGALRM"],
    ["--foreground -k .1 1h sh -c", `trap '' TERM; ${WAIT}`, "SIGALRM"],
    ["1h sh -c", `trap 'wait; exit' TERM; (trap 'echo child; exit' TERM; ${WAIT}) & wait`, "SIGALRM"],
    ["1h sh -c", `trap 'echo HUP; exit 4' HUP; ${WAIT}`, "SIGHUP"],
    ["-v 1h sh -c", `trap 'exit 5' TERM; ${WAIT}`, "SIGTERM"],
    ["1h sh -c", WAIT, "SIGTERM"],
    ["1h sh -c", WAIT, "SIGINT"],
    ["-k .1 1h sh -c", `trap '' HUP; ${WAIT}`, "SIGHUP"],
    ["10"],
    ["--ver 10 true"],
    ["-k soon 10 true"],
    ["-- -1 true"],
    ["10 ."],
    ["10 ./script"],
    [".7 timeout 1h sleep 600"],
    ["10 -- true"],
  ])("timeout %s %s %s", async (line, script, signal) => {
    const words = [...line.split(" "), ...(script ? [script] : [])];
    const [theirs, ours] = [new Sandbox(), new Sandbox()];
    for (const box of [theirs, ours]) box.write("script", "#!/bin/sh\necho $0", 0o755);
    const results = [observe(theirs, GNU, words, signal), observe(ours, omaAsTimeout(ours), words, signal)];
    const [expected, actual] = await Promise.all(results);
    expect(actual).toEqual(expected);
    expect(ours.processes()).toEqual([]);
  });

  const gnuTakes = (...words) => spawnSync(GNU, ["--foreground", ...words, "true"]).status !== 125;
  const omaTakes = (parse, text) => {
    try {
      return parse(text) >= 0;
    } catch {
      return false;
    }
  };

  test("it takes and refuses the same durations", () => {
    const parts = [
      "0",
      "1",
      "25",
      ".",
      ".5",
      "e",
      "e2",
      "E-1",
      "0x",
      "p1",
      "s",
      "m",
      "d",
      "D",
      "-",
      "+",
      " ",
      "inf",
      "nan",
    ];
    const duration = fc.array(fc.constantFrom(...parts), { maxLength: 4 }).map((chosen) => chosen.join(""));
    const agree = (text) => omaTakes(parseInterval, text) === gnuTakes("--", text);
    fc.assert(fc.property(duration, agree), { seed: 3, numRuns: 200 });
  });

  test("it takes and refuses the same signals", () => {
    const names = [
      "term",
      "SIGHUP",
      "sigint",
      "SIG",
      "",
      "EXIT",
      "RTMIN+1",
      "RTMAX-2",
      "RTMIN-1",
      "IOT",
      "TERM ",
      "-9",
    ];
    for (const text of [...names, "0", "9", "32", "34", "64", "65", "128", "143", "255", "271", "1x"]) {
      expect(omaTakes(parseSignal, text), text).toBe(gnuTakes("-s", text, "1h"));
    }
  });
});

test("durations and signals have their values", () => {
  const durations = ["1.5m", "2h", "1d", "0x1d", "0x.8p1m", "-0", "INFINITY"].map(parseInterval);
  expect(durations).toEqual([90, 7200, 86_400, 29, 60, 0, Infinity]);
  expect(parseInterval("1e-10000")).toBeGreaterThan(0);
  expect(["143", "abrt", "0"].map(parseSignal).map(nameSignal)).toEqual(["TERM", "ABRT", "EXIT"]);
});

describe("unlike GNU timeout", () => {
  test("it kills a command that ignores the signal, after the grace, and still exits with 124", async () => {
    const box = new Sandbox();
    box.config({ session: { execution: { grace_seconds: 0.1 } } });
    const words = ["1h", "sh", "-c", `trap '' TERM; setsid sleep 600 & ${WAIT}`];
    expect(await observe(box, omaAsTimeout(box), words, "SIGALRM")).toEqual({ end: 124, output: [""] });
    expect(box.processes()).toEqual([]);
  });

  test("with --foreground it signals the command first, and then what that has left", async () => {
    const box = new Sandbox();
    const script = `trap 'echo first >>got; exit' USR1; (trap 'echo second >>got; exit' TERM; ${WAIT}) & wait`;
    const words = ["--foreground", "-s", "USR1", "-k", "1h", "1h", "sh", "-c", script];
    expect((await observe(box, omaAsTimeout(box), words, "SIGALRM")).end).toBe(124);
    expect(box.read("got")).toBe("first\nsecond\n");
  });

  test("it spends the budget of OMA_SESSION_ID, and its own duration does not shorten that", async () => {
    const script = `oma run --timeout 1h printenv OMA_EXECUTION_DEADLINE
      oma timeout .01 sleep 600; oma timeout 9h printenv OMA_EXECUTION_DEADLINE`;
    const { stdout } = await new Sandbox().sh(script, { env: { OMA_SESSION_ID: "s" } });
    expect(stdout).toMatch(/^(\d{4}-.*\n)\1$/);
  });
});

test("`oma run 5s COMMAND` points to `oma timeout`", async () => {
  const result = await new Sandbox().oma(["run", "5s", "true"]);
  expect(result).toMatchObject({ code: 127, stderr: expect.stringContaining('"oma timeout 5s COMMAND"') });
});
