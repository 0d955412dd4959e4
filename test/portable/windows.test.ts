import { copyFileSync } from "node:fs";
import { join, win32 } from "node:path";
import { describe, expect } from "vitest";
import { test } from "./support/lab";
import { living } from "./support/probes";
import { fixture, LAUNCHER, OMA, ON_WINDOWS, script, searchPath, systemPath } from "./support/system";

// Wine has no Store programs. A process that is outside the job and has the tree's environment is what one leaves.
describe.runIf(ON_WINDOWS)("a process outside the job that carries the tree's marker", () => {
  async function startRunaway(lab) {
    const oma = lab.oma(["run", "--session-id", "s", "--", ...script("stay.js", "first")], { probed: true });
    const first = await lab.probes.get("first");
    const { tree } = lab.journal("s").find(({ type }) => type === "start");
    void lab.node([fixture("stay.js"), "runaway"], { env: { OMA_EXECUTION_OWNER: `outer,${tree}` } });
    void lab.node([fixture("stay.js"), "stranger"], { env: { OMA_EXECUTION_OWNER: "outer", OTHER: tree } });
    const outside = await Promise.all(["runaway", "stranger"].map((name) => lab.probes.get(name)));
    return { oma, first, outside };
  }

  test("is stopped and named when the command ends", async ({ lab }) => {
    const { oma, first, outside } = await startRunaway(lab);

    await first.tell("succeed");
    expect(await oma).toMatchObject({ code: 0 });
    expect(await living(outside)).toEqual(["stranger"]);
    const [{ leftovers }] = (await lab.json("agent", "status", "s")).tasks;
    expect(leftovers.map(({ pid }) => pid)).toEqual([outside[0].pid]);
  });

  test("is stopped by the keeper when oma is killed", async ({ lab }) => {
    const { outside } = await startRunaway(lab);

    await (await lab.probes.get("oma")).tell("die");
    await expect.poll(() => living(outside)).toEqual(["stranger"]);
  });
});

describe.runIf(ON_WINDOWS)("oma.exe", () => {
  /** Starts the launcher from Node, which quotes as a shell would. */
  function launch(lab, args, afterwards = "") {
    const bin = join(lab.folder, "my bin");
    lab.write("my bin/oma.path", `${win32.relative(systemPath(bin), OMA)}\n`);
    copyFileSync(LAUNCHER, join(bin, "oma.exe"));
    lab.write("node.exe", "planted in the working folder");
    const words = JSON.stringify([systemPath(join(bin, "oma.exe")), args]);
    const start = `const child = require("node:child_process").spawn(...${words}, { stdio: "inherit" });`;
    lab.write("caller.js", `${start} child.on("exit", (code) => process.exit(code ?? 1)); ${afterwards}`);
    return lab.node(["caller.js"], { env: searchPath(bin), stdin: "input" });
  }

  test("passes on arguments that cmd.exe would cut or expand, and stdio", async ({ lab }) => {
    const args = ['line "one"\nline two & %PATH% é試', "", "tail\\"];
    const outcome = await launch(lab, ["run", "--", ...script("record.js", ...args)]);

    expect(outcome).toEqual({ code: 0, stdout: "to stdout\n", stderr: "to stderr\n" });
    expect(JSON.parse(lab.read("record.json"))).toMatchObject({ args, stdin: "input" });
  });

  test("passes on the exit code", async ({ lab }) => {
    expect(await launch(lab, ["run", "--", "no-such-program"])).toMatchObject({ code: 127 });
  });

  test("takes oma and its tree with it when it is killed", async ({ lab }) => {
    void launch(
      lab,
      ["run", "--", ...script("stay.js", "leader")],
      'require("node:fs").writeFileSync("pid", String(child.pid))',
    );
    const leader = await lab.probes.get("leader");

    await lab.node(["-e", `process.kill(${lab.read("pid")}, "SIGKILL")`]);
    await expect.poll(() => living([leader])).toEqual([]);
  });
});
