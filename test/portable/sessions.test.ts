import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { journalOf, test } from "./support/lab";
import { living } from "./support/probes";
import { fixture, NODE, script } from "./support/system";

const PARALLEL = ["agent", "parallel", "tasks.yaml", "--session-id", "s"];

async function states(lab) {
  const { tasks } = await lab.json("agent", "status", "s");
  return tasks.map(({ id, state, attempts }) => `${id} ${state} ${attempts}`);
}

test("parallel retries a task, once its last tree is gone", async ({ lab }) => {
  const tasks = [
    { id: "flaky", run: script("family.js"), retries: 1 },
    { id: "broken", run: [NODE, "-e", "process.exit(3)"], retries: 1 },
    { id: "after", run: script("record.js"), needs: ["flaky"] },
  ];
  lab.write("tasks.yaml", JSON.stringify({ tasks }));
  const oma = lab.oma(PARALLEL);
  const first = await lab.probes.family();

  await first[0].tell("fail");
  await lab.probes.get("child", 2);
  expect(await living(first)).toEqual([]);
  await (await lab.probes.get("leader", 2)).tell("succeed");
  expect(await oma).toMatchObject({ code: 1 });
  expect(await states(lab)).toEqual(["flaky completed 2", "broken failed 2", "after completed 1"]);
});

test("resume runs only what a killed oma left unfinished, past a torn record", async ({ lab }) => {
  const tasks = [
    { id: "done", run: script("stay.js", "done") },
    { id: "cut", run: script("stay.js", "cut"), needs: ["done"] },
  ];
  lab.write("tasks.yaml", JSON.stringify({ tasks }));
  const oma = lab.oma(PARALLEL, { probed: true });
  await (await lab.probes.get("done")).tell("succeed");
  const cut = await lab.probes.get("cut");
  expect(await states(lab)).toEqual(["done completed 1", "cut running 1"]);

  await (await lab.probes.get("oma")).tell("die");
  await oma;
  appendFileSync(join(lab.folder, journalOf("s")), '{"type":"fin');
  const resumed = lab.oma(["agent", "resume", "s"]);
  const again = await lab.probes.get("cut", 2);
  expect(await living([cut])).toEqual([]);
  await again.tell("succeed");
  expect(await resumed).toMatchObject({ code: 0 });
  expect(await states(lab)).toEqual(["done completed 1", "cut completed 2"]);
});

test("--no-wait work outlives the command that started it", async ({ lab }) => {
  lab.write("tasks.yaml", JSON.stringify({ tasks: [{ id: "a", run: script("stay.js", "a") }] }));
  expect(await lab.oma([...PARALLEL, "--no-wait"])).toMatchObject({ code: 0 });

  await (await lab.probes.get("a")).tell("succeed");
  expect(await lab.oma(["agent", "wait", "s"])).toMatchObject({ code: 0 });
  expect(await states(lab)).toEqual(["a completed 1"]);
});

test("commands that share a session keep its journal whole", async ({ lab }) => {
  const runs = Array.from({ length: 4 }, () => lab.oma(["run", "--session-id", "s", "--", NODE, "-e", ""]));
  for (const outcome of await Promise.all(runs)) expect(outcome).toMatchObject({ code: 0, stderr: "" });

  const count = (wanted) => lab.journal("s").filter(({ type }) => type === wanted).length;
  expect([count("session"), count("start"), count("end")]).toEqual([1, 4, 4]);
});

test("cleanup leaves a healthy run, lists an ownerless one on --dry-run, and then stops it", async ({ lab }) => {
  const actions = async (...flags) =>
    (await lab.json("cleanup", ...flags)).processes.map(({ pid, action }) => ({ pid, action }));
  lab.configure({ execution: { grace_seconds: 600 } });
  const oma = lab.oma(["run", "--session-id", "s", "--", ...script("stay.js", "leader", "stubborn")], { probed: true });
  const leader = await lab.probes.get("leader");
  const { pid } = leader;
  expect(await actions("-y")).toEqual([{ pid, action: "leave" }]);

  await (await lab.probes.get("oma")).tell("die");
  await oma;
  expect(await actions("--dry-run")).toEqual([{ pid, action: "stop" }]);
  expect(await living([leader])).toEqual(["leader"]);

  // The keeper sits out its long grace, so only cleanup can be what ends the tree.
  lab.write(journalOf("s"), lab.read(journalOf("s")).replace('"graceMs":600000', '"graceMs":100'));
  expect(await actions("-y")).toEqual([{ pid, action: "stopped" }]);
  expect(await living([leader])).toEqual([]);
});

test("cleanup does not touch a live PID whose recorded start time is another", async ({ lab }) => {
  void lab.node([fixture("stay.js"), "stranger"]);
  const stranger = await lab.probes.get("stranger");
  await lab.oma(["run", "--session-id", "s", "--", NODE, "-e", ""]);

  // As if oma had died mid-run, and the PIDs had since gone to the stranger.
  const records = lab.journal("s");
  const unfinished = records.slice(0, records.findIndex(({ type }) => type === "leader") + 1);
  for (const identity of unfinished.flatMap((record) => record.keeper ?? record.process ?? [])) {
    identity.pid = stranger.pid;
    identity.start = String(BigInt(identity.start) + 1000n);
  }
  lab.write(journalOf("s"), unfinished.map((record) => `${JSON.stringify(record)}\n`).join(""));

  for (const flag of ["--dry-run", "-y"]) {
    expect((await lab.json("cleanup", flag)).processes).toMatchObject([{ pid: stranger.pid, action: "stale" }]);
  }
  expect(await living([stranger])).toEqual(["stranger"]);
});
