import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { FIXTURES, OMA, Sandbox } from "../support/sandbox";
import { ENDLESS_GRACE, expire } from "../support/sessions";

describe("as a stand-in for timeout", () => {
  test("passes stdio through, says nothing itself, and leaves no litter", async () => {
    const box = new Sandbox();
    const result = await box.oma(["run", "--timeout", "1h", "sh", "-c", "cat; echo err >&2"], { input: "in" });
    expect(result).toEqual({ code: 0, stdout: "in", stderr: "err\n" });
    expect(readdirSync(box.path(".agents"))).toEqual([]);
    expect(readdirSync(`${box.env.XDG_STATE_HOME}/oma/executions`).filter((name) => name[0] !== ".")).toEqual([]);
  });

  test.each([
    ["exit 1", 1],
    ["exit 124", 124],
    ["exit 255", 255],
    ["kill -SEGV $$", 139],
  ])("gives the code of `%s`", async (script, code) => {
    expect(await new Sandbox().oma(["run", "--", "sh", "-c", script])).toEqual({ code, stdout: "", stderr: "" });
  });

  test("exits 127 and 126 as a shell does, and runs a script that has no #! line", async () => {
    const box = new Sandbox();
    box.write("plain", "echo ran");
    box.write("script", "echo ran", 0o755);
    expect(await box.oma(["run", "missing"])).toMatchObject({ code: 127, stderr: "oma: missing: command not found\n" });
    expect(await box.oma(["run", "./plain"])).toMatchObject({ code: 126 });
    expect(await box.oma(["run", "./script"])).toMatchObject({ code: 0, stdout: "ran\n" });
  });

  test("passes arguments exactly, its own flags included", async () => {
    const words = ["--retries", "", "a b", "$(x)", "'\"", "\\", "\n", "ü"];
    const { stdout } = await new Sandbox().oma(["run", "printf", "<%s>", ...words]);
    expect(stdout).toBe(words.map((word) => `<${word}>`).join(""));
  });

  test("passes inherited descriptors, and none of its own", async () => {
    const list = "ls /proc/$$/fd; cat <&3";
    const script = `echo three >f; exec 3<f 7>/dev/null 40</dev/null; oma run -- sh -c '${list}'; exec 3<f; sh -c '${list}' >&2`;
    const { stdout, stderr } = await new Sandbox().sh(script);
    expect(stdout).toBe(stderr);
    expect(stdout).toContain("three");
  });

  test("leaves no signal ignored or blocked", async () => {
    const { stdout } = await new Sandbox().oma(["run", "grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]);
    expect(stdout).toMatch(/^SigBlk:\s0+\nSigIgn:\s0+\n$/);
  });

  test("keeps the shell's name for the current folder", async () => {
    const box = new Sandbox();
    const { stdout } = await box.sh("mkdir real; ln -s real link; cd link; oma run printenv PWD");
    expect(stdout).toBe(`${box.path("link")}\n`);
    expect((await box.oma(["run", "printenv", "PWD"], { env: { PWD: "/usr" } })).stdout).toBe(`${box.dir}\n`);
  });

  test("needs nothing on PATH", async () => {
    const box = new Sandbox();
    const result = await box.oma(["run", ...ENDLESS_GRACE, "/bin/sh", "-c", "/bin/sleep 600 &"], { env: { PATH: "" } });
    expect(result.code).toBe(0);
    expect(box.processes()).toEqual([]);
  });

  test("stops and names what a finished command leaves behind", async () => {
    const box = new Sandbox();
    const script = "sleep 600 & until grep -q sleep /proc/$!/comm; do :; done; echo hi";
    const result = await box.oma(["run", ...ENDLESS_GRACE, "sh", "-c", script]);
    expect(result).toEqual({ code: 0, stdout: "hi\n", stderr: expect.stringContaining("(sleep 600)") });
    expect(box.processes()).toEqual([]);
  });

  test("loses no byte to a slow reader while it prints a notice", async () => {
    const notice = "--timeout 2h --session-id s";
    const script = `oma run --timeout 1h --session-id s true; oma run ${notice} -- head -c 1000000 /dev/zero 2>&1 | { sleep 0.5; tr -cd '\\0' | wc -c; }`;
    expect((await new Sandbox().sh(script)).stdout).toBe("1000000\n");
  });

  test.each(["", "--idle-timeout-seconds 600"])("ends quietly when its reader goes away %s", async (flag) => {
    const box = new Sandbox();
    const writer = "sh -c 'while echo y; do sleep 0.01; done'";
    const { stdout, stderr } = await box.sh(
      `oma run --session-id s ${flag} -- ${writer} | head -1; echo \${PIPESTATUS[0]}`,
    );
    expect(stdout).toBe("y\n141\n");
    expect(stderr).not.toMatch(/Error|\n\s+at /);
    expect(box.journal("s").at(-1)).toMatchObject({ type: "leave", exitCode: 141 });
  });
});

test("a report that cannot be written is an error", async () => {
  const result = await new Sandbox().sh("oma agent status --json >/dev/full");
  expect(result).toMatchObject({ code: 125, stderr: expect.stringContaining("cannot write to stdout: ENOSPC") });
});

describe("the budget", () => {
  test("ends a run whose output is relayed to a reader that has stalled", async () => {
    const box = new Sandbox();
    const command = "sh -c 'head -c 1000000 /dev/zero; touch ready'";
    box.sh(`oma run --session-id s --idle-timeout-seconds 600 ${command} | sleep 600`);
    await box.until("ready");
    await expire(box, "s");
    await expect.poll(() => box.journal("s").findLast(({ type }) => type === "leave").exitCode).toBe(124);
  });

  test.each([
    ["retries", "0"],
    ["a back-off longer than the budget", "600"],
  ])("covers %s, and then admits nothing", async (_name, backoff) => {
    const box = new Sandbox();
    const flags = ["--session-id", "s", "--timeout-seconds", "2", "--retries", "999", "--backoff-seconds", backoff];
    expect((await box.oma(["run", ...flags, "sh", "-c", "sleep 0.3; exit 1"])).code).toBe(124);
    const starts = box.journal("s").filter(({ type }) => type === "start");

    expect(await box.oma(["agent", "resume", "s"])).toMatchObject({ code: 124 });
    expect(await box.oma(["run", "--session-id", "s", "--timeout", "1h", "touch", "ran"])).toMatchObject({ code: 124 });
    expect(box.has("ran")).toBe(false);
    expect(box.journal("s").filter(({ type }) => type === "start")).toEqual(starts);
  });

  test("is shared by a shell's own loop through OMA_SESSION_ID", async () => {
    const loop = "for i in 1 2; do oma run --timeout 1h -- printenv OMA_EXECUTION_DEADLINE; done";
    const { stdout, stderr } = await new Sandbox().sh(loop, { env: { OMA_SESSION_ID: "s" } });
    const [first, second] = stdout.split("\n");
    expect(second).toBe(first);
    expect(stderr).toBe(`oma: --timeout has no effect: the stored deadline is earlier (${first})\n`);
  });

  test("may be 30 days", async () => {
    expect((await new Sandbox().oma(["run", "--timeout-seconds", "2592000", "sleep", "0.6"])).code).toBe(0);
  });

  test("starts a retry only when the last attempt's tree is gone", async () => {
    const first =
      "touch tried; flock f sh -c 'trap \"\" TERM; touch held; sleep 600' & until [ -e held ]; do :; done; false";
    const script = `if [ -e tried ]; then flock -n f true; else ${first}; fi`;
    const flags = ["--retries", "1", "--backoff-seconds", "0", "--grace-seconds", "0.2"];
    expect((await new Sandbox().oma(["run", ...flags, "sh", "-c", script])).code).toBe(0);
  });

  test("hands a failed check's output to the retry, and shows it if it is the last", async () => {
    const flags = ["--retries", "1", "--backoff-seconds", "0", "--verify", "echo broken; false"];
    const script = '[ "$OMA_ATTEMPT" = 1 ] || cat "$OMA_LAST_FAILURE_LOG"';
    const result = await new Sandbox().oma(["run", ...flags, "sh", "-c", script]);
    expect(result).toMatchObject({ code: 1, stdout: "broken\n", stderr: expect.stringContaining("\nbroken\n") });
  });

  test.each([
    ["jumps past it", "1h", 7_200_000],
    ["is set back", "3s", -7_200_000],
  ])("ends when the wall clock %s", async (_name, timeout, offset) => {
    const box = new Sandbox();
    const script = `echo ${offset} >next; mv next clock-offset; sleep 600`;
    const oma = [process.execPath, "--require", `${FIXTURES}/moved-clock.cjs`, OMA];
    const { code } = await box.spawn([...oma, "run", "--timeout", timeout, ...ENDLESS_GRACE, "sh", "-c", script]).done;
    expect(code).toBe(124);
  });

  test.each([
    [["--timeout-seconds", "0"], {}, "expected seconds above 0"],
    [["--timeout-seconds", "soon"], {}, "'soon' is invalid"],
    [["--deadline", "2099-01-31T18:00"], { TZ: "Asia/Kolkata" }, "write 2099-01-31T18:00:00+05:30"],
    [["--session-id", "../up"], {}, "not a valid name"],
    [[], { OMA_EXECUTION_DEADLINE: "tomorrow" }, 'OMA_EXECUTION_DEADLINE: "tomorrow" is not'],
  ])("refuses %j %j", async (flags, env, message) => {
    const box = new Sandbox();
    const result = await box.oma(["run", ...flags, "touch", "ran"], { env });
    expect(result).toMatchObject({ code: 125, stderr: expect.stringContaining(message) });
    expect(box.has("ran")).toBe(false);
  });
});
