import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { test } from "./support/lab";
import { living } from "./support/probes";
import { fixture, LAUNCH_NODE, NODE, OMA, ON_WINDOWS, script, systemPath } from "./support/system";

/** For a test that sits out `deadline`, which on a loaded machine is a long one. */
const PATIENT = { timeout: 300_000 };

/** Long enough for a family to start, going by how long a trivial run takes on this machine just now. */
async function deadline(lab) {
  const start = performance.now();
  await lab.oma(["run", "--", NODE, "-e", ""]);
  return ["--timeout", `${Math.ceil(3 + (8 * (performance.now() - start)) / 1000)}s`];
}

const run = (...command) => ["run", "--session-id", "s", "--", ...command];

test("detached and orphaned grandchildren die at the deadline, and a stranger does not", PATIENT, async ({ lab }) => {
  void lab.node([fixture("stay.js"), "stranger"]);
  const oma = lab.oma(["run", ...(await deadline(lab)), "--", ...script("family.js")]);
  const family = await lab.probes.family();

  expect(await oma).toMatchObject({ code: 124 });
  expect(await living([...family, await lab.probes.get("stranger")])).toEqual(["stranger"]);
});

test("they die on cancel, and the session then admits nothing", async ({ lab }) => {
  const oma = lab.oma(run(...script("family.js")));
  const family = await lab.probes.family();

  expect(await lab.oma(["agent", "cancel", "s"])).toMatchObject({ code: 0 });
  expect(await living(family)).toEqual([]);
  expect(await oma).toMatchObject({ code: 130 });
  expect(await lab.oma(run(NODE, "-p", "'ran'"))).toMatchObject({ code: 130, stdout: "" });
});

test("they die when oma is killed outright", async ({ lab }) => {
  void lab.oma(run(...script("family.js")), { probed: true });
  const family = await lab.probes.family();

  await (await lab.probes.get("oma")).tell("die");
  await expect.poll(() => living(family)).toEqual([]);
});

test("they die when the keeper is killed outright", async ({ lab }) => {
  const oma = lab.oma(run(...script("stay.js", "leader", "stubborn")));
  const leader = await lab.probes.get("leader");
  const { keeper } = lab.journal("s").find(({ type }) => type === "start");

  await lab.node(["-e", `process.kill(${keeper.pid}, "SIGKILL")`]);
  expect(await oma).toMatchObject({ code: 125, stderr: expect.stringContaining("keeper") });
  expect(await living([leader])).toEqual([]);
});

test("the deadline holds while oma is frozen", PATIENT, async ({ lab }) => {
  void lab.oma(["run", ...(await deadline(lab)), "--", ...script("family.js")], { probed: true });
  const family = await lab.probes.family();

  await (await lab.probes.get("oma")).tell("freeze");
  expect(await living(family)).toHaveLength(4);
  await expect.poll(() => living(family), PATIENT).toEqual([]);
});

test("cancel stops the tree of a frozen oma itself", async ({ lab }) => {
  void lab.oma(run(...script("family.js")), { probed: true });
  const family = await lab.probes.family();

  await (await lab.probes.get("oma")).tell("freeze");
  expect(await lab.oma(["agent", "cancel", "s"])).toMatchObject({ code: 0 });
  expect(await living(family)).toEqual([]);
});

test("what a command leaves behind is stopped and named", async ({ lab }) => {
  const oma = lab.oma(run(...script("family.js")));
  const [leader, , detached, orphan] = await lab.probes.family();

  await leader.tell("succeed");
  expect(await oma).toMatchObject({ code: 0 });
  expect(await living([detached, orphan])).toEqual([]);
  const [{ leftovers }] = (await lab.json("agent", "status", "s")).tasks;
  expect(leftovers.map(({ pid }) => pid)).toEqual(expect.arrayContaining([detached.pid, orphan.pid]));
  for (const { command } of leftovers) expect(command).toContain("node");
});

test.for(["cancel", "oma's death"])("on %s the command is asked once, before any kill", async (cause, { lab }) => {
  lab.configure({ execution: { grace_seconds: 600 } });
  void lab.oma(run(...script("stay.js", "leader", "polite")), { probed: true });
  const leader = await lab.probes.get("leader");

  if (cause === "cancel") await lab.oma(["agent", "cancel", "s"]);
  else await (await lab.probes.get("oma")).tell("die");
  await expect.poll(() => living([leader])).toEqual([]);
  expect(lab.read("leader.asked")).toBe(ON_WINDOWS ? "SIGINT\n" : "SIGTERM\n");
});

test("a nested oma's tree dies with the outer one", async ({ lab }) => {
  const inner = [NODE, OMA, "run", "--timeout-seconds", "600", "--", ...script("family.js")];
  const oma = lab.oma(run(...inner));
  const family = await lab.probes.family();

  await lab.oma(["agent", "cancel", "s"]);
  expect(await oma).toMatchObject({ code: 130 });
  expect(await living(family)).toEqual([]);
});

test("a nested oma's own deadline ends only its own tree", PATIENT, async ({ lab }) => {
  const inner = [NODE, OMA, "run", ...(await deadline(lab)), "--", ...script("family.js")];
  lab.write("tasks.yaml", JSON.stringify({ tasks: [{ run: inner }, { run: script("stay.js", "sibling") }] }));
  void lab.oma(["agent", "parallel", "tasks.yaml"]);
  const everyone = [...(await lab.probes.family()), await lab.probes.get("sibling")];

  await expect.poll(() => living(everyone), PATIENT).toEqual(["sibling"]);
});

test("a spared program outlives its tree and oma, and is reported", async ({ lab }) => {
  const daemon = join(lab.folder, "copy", "bin", ON_WINDOWS ? "Dämon.exe" : "dämon");
  mkdirSync(dirname(daemon), { recursive: true });
  // Some builds of Node look for their libraries beside their own folder.
  if (!ON_WINDOWS) symlinkSync(join(NODE, "../../lib"), join(daemon, "../../lib"));
  copyFileSync(LAUNCH_NODE.at(-1), daemon);
  lab.configure({ execution: { spare: ["dämon"] } });
  const oma = lab.oma(run(...script("family.js", "leader", systemPath(daemon))));
  const everyone = [...(await lab.probes.family()), await lab.probes.get("daemon")];

  await lab.oma(["agent", "cancel", "s"]);
  await oma;
  expect(await living(everyone)).toEqual(["daemon"]);
  const [{ spared }] = (await lab.json("agent", "status", "s")).tasks;
  expect(spared.map(({ pid }) => pid)).toEqual([everyone.at(-1).pid]);
});

test("a tree that outgrows the memory cap is stopped", async ({ lab }) => {
  const hog = "globalThis.kept = Buffer.alloc(400e6, 1); require(process.argv[1])('hog')";
  const task = { run: [NODE, "-e", hog, fixture("probe.js")], max_memory_mb: 200 };
  lab.write("tasks.yaml", JSON.stringify({ tasks: [task] }));
  const oma = lab.oma(["agent", "parallel", "tasks.yaml"]);

  expect((await oma).stderr).toContain("max_memory_mb is 200");
  expect(await living(lab.probes.named("hog"))).toEqual([]);
});
