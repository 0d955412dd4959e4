// The macOS keeper's way of following a tree, on real Linux processes, with no subreaper to catch the orphans.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Environment } from "../../lib/process/environment";
import { isAlive } from "../../lib/process/identity";
import { Keeper } from "../../lib/process/keeper";
import { loadBinaries, native } from "../../lib/process/native";
import { stopTree } from "../../lib/process/stop";
import { Tree } from "../../lib/process/tree";
import { uptimeMs } from "../../lib/process/wait";
import { BUILD_LIMIT_MS, buildProgram } from "./programs";

const SCRIPTS = {
  // Bounded, should a test fail before it has learnt the PID.
  idle: "echo $$ >$1.pid; exec sleep 120",
  stubborn: "trap '' TERM; . ./idle",
  hold: "echo $$ >$1.pid; while [ ! -e $1.go ] && [ -e hold ]; do sleep 0.02; done",
};
const HOUR_MS = 3_600_000;

/** `env -i` stands for Apple's own programs, whose marker cannot be read. */
function start(script, { spare = [], graceMs = 100, deadline = Infinity } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "oma-tracked-"));
  for (const [name, text] of Object.entries(SCRIPTS)) writeFileSync(join(cwd, name), text);
  const marker = randomUUID();
  const environment = new Environment({ PATH: process.env.PATH }).block({ OMA_EXECUTION_OWNER: marker });
  const streams = Array(3).fill({ route: "file", path: "/dev/null" });
  const launch = { program: "/bin/sh", argv: ["sh", "-c", script], cwd, environment, streams, marker };
  const keeper = new Keeper();
  const tree = new Tree(keeper, { ...launch, maxLogBytes: 2 ** 20, spare, deadline, graceMs }, { onStart() {} });

  const found = [];
  onTestFinished(async () => {
    for (const identity of found) native().signal(identity, "kill");
    keeper.dismiss();
    await keeper.exit.opened;
    rmSync(cwd, { recursive: true });
  });
  const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), "utf8") : "");
  const find = async (name) => {
    await expect.poll(() => read(`${name}.pid`)).toMatch(/\n$/);
    found.push(native().inspect(Number(read(`${name}.pid`))));
    return found.at(-1);
  };
  /** Lets a `hold` go on, once the keeper has seen it. */
  const release = async (name) => {
    const held = await find(name);
    await expect.poll(() => read("watched").split("\n")).toContain(String(held.pid));
    writeFileSync(join(cwd, `${name}.go`), "");
    return held;
  };
  const findOrphan = async (name) => {
    const orphan = await find(name);
    await tree.exit.opened;
    expect(native().inspect(orphan.pid).parent).not.toBe(keeper.identity.pid);
    return orphan;
  };
  return { tree, keeper, read, find, findOrphan, release };
}

describe.runIf(process.platform === "linux")("a keeper without a subreaper", () => {
  beforeAll(async () => {
    const { keeperPath } = loadBinaries();
    loadBinaries().keeperPath = await buildProgram("oma-keeper");
    return () => Object.assign(loadBinaries(), { keeperPath });
  }, BUILD_LIMIT_MS);

  test("reports the exit code and an empty tree", async () => {
    const { tree } = start("exit 7");
    await expect.poll(() => tree.totals).toBeDefined();
    expect(tree.ending.exitCode).toBe(7);
  });

  test.each([
    ["its session", "env -i sh idle orphan &"],
    ["its marker", "(setsid sh idle orphan &); while [ ! -s orphan.pid ]; do sleep 0.02; done"],
  ])("finds an orphan by %s", async (_link, script) => {
    const { tree, findOrphan } = start(script);
    const orphan = await findOrphan("orphan");
    expect(tree.totals).toBeUndefined();
    expect(await stopTree(tree, { ms: HOUR_MS })).toEqual([]);
    expect(isAlive(orphan)).toBe(false);
  });

  test("remembers a child that has left the session and has no marker", async () => {
    const { tree, findOrphan, release } = start(
      "setsid env -i sh -c '. ./hold; . ./idle' sh orphan & while [ ! -e orphan.go ]; do sleep 0.02; done",
    );
    await release("orphan");
    const orphan = await findOrphan("orphan");
    expect(await stopTree(tree, { ms: HOUR_MS })).toEqual([]);
    expect(isAlive(orphan)).toBe(false);
  });

  test("finds what an agent's shell tool leaves in a session of its own", async () => {
    const { tree, findOrphan, release } = start("setsid -w env -i sh -c '. ./hold; sh idle orphan &' sh tool; true");
    await release("tool");
    const orphan = await findOrphan("orphan");
    expect(await stopTree(tree, { ms: HOUR_MS })).toEqual([]);
    expect(isAlive(orphan)).toBe(false);
  });

  test("sees the tree end by itself after the leader", async () => {
    const { tree, findOrphan, release } = start("env -i sh hold orphan &");
    await findOrphan("orphan");
    await release("orphan");
    await expect.poll(() => tree.totals).toBeDefined();
  });

  test.each([
    ["when oma is gone", ({ keeper }) => keeper.dismiss()],
    ["when another command asks", ({ keeper }) => native().signal(keeper.identity, "end-tree")],
    ["when oma misses the deadline", ({ tree }) => tree.moveDeadline(uptimeMs())],
  ])("kills an orphan that ignores TERM %s", async (_when, provoke) => {
    const started = start("env -i sh stubborn orphan &");
    const orphan = await started.findOrphan("orphan");
    provoke(started);
    await expect.poll(() => started.tree.totals ?? started.keeper.exit.isOpen).toBeTruthy();
    expect(isAlive(orphan)).toBe(false);
  });

  test("sends one TERM", async () => {
    const counter = "trap 'echo term >>terms' TERM; . ./hold";
    const { tree, findOrphan, read } = start(`env -i sh -c "${counter}" sh orphan &`, { graceMs: HOUR_MS });
    await findOrphan("orphan");
    tree.terminate();
    await expect.poll(() => read("terms")).not.toBe("");
    expect(await stopTree(tree, { ms: 300 })).toEqual([]);
    expect(read("terms")).toBe("term\n");
  });

  test("leaves a spared program running", async () => {
    const { tree, findOrphan } = start("env -i sh idle orphan &", { spare: ["sleep"] });
    const orphan = await findOrphan("orphan");
    await expect.poll(() => native().inspect(orphan.pid).name).toBe("sleep");
    expect(await stopTree(tree, { ms: HOUR_MS })).toEqual([]);
    expect(isAlive(orphan)).toBe(true);
  });

  test("leaves alone a stranger, and another tree's orphan", async () => {
    const [ours, theirs] = [start("env -i sh idle orphan &"), start("sh idle orphan &")];
    const stranger = spawn("sleep", ["120"], { detached: true, stdio: "ignore" });
    onTestFinished(() => void stranger.kill("SIGKILL"));
    const orphans = [await ours.findOrphan("orphan"), await theirs.findOrphan("orphan")];
    expect(await stopTree(ours.tree, { ms: HOUR_MS })).toEqual([]);
    expect(orphans.map(isAlive)).toEqual([false, true]);
    expect(native().inspect(stranger.pid)).toBeDefined();
  });
});
