// Many trees at once without their keepers, which share their scans and their orphans.
import { expect, test } from "vitest";
import { ENDLESS_GRACE } from "../support/sessions";
import { hang, Project } from "./project";

const IDS = Array.from({ length: 12 }, (_, index) => `t${index}`);

async function startAll(box, scriptOf, ...flags) {
  const tasks = IDS.map((id) => ({ id, run: scriptOf(id) }));
  const oma = box.startParallel(tasks, ...flags);
  await box.until(...IDS);
  await expect.poll(() => box.events("leader")).toHaveLength(IDS.length);
  return oma;
}

function killKeepers(box) {
  for (const { keeper } of box.events("start")) process.kill(keeper.pid, "SIGKILL");
}

test("each process gets one TERM when all the keepers are killed", async () => {
  const box = new Project();
  const countsTerms = (id) => `trap 'echo TERM >>${id}' TERM; : >${id}; while :; do sleep 0.05; done`;
  const oma = await startAll(box, countsTerms, "--grace-seconds=2");

  killKeepers(box);

  expect(await oma.exited).toBe(1);
  expect(IDS.map((id) => box.read(id))).toEqual(IDS.map(() => "TERM\n"));
  expect(box.processes()).toEqual([]);
});

test("cleanup tells each tree's processes from the others', and stops them all", async () => {
  const box = new Project();
  const oma = await startAll(box, (id) => `(setsid sleep 600 &); : >${id}; exec sleep 600`, ...ENDLESS_GRACE);
  const healthy = box.start(["run", "sh", "-c", hang("healthy")]);
  await box.until("healthy");
  oma.kill("SIGSTOP");
  killKeepers(box);
  oma.kill("SIGKILL");
  await oma.exited;

  const { code, stdout } = await box.oma(["cleanup", "--json"]);

  const stopped = JSON.parse(stdout).processes.filter(({ action }) => action === "stopped");
  expect(code).toBe(0);
  expect(stopped.map(({ task }) => task)).toEqual(IDS.flatMap((id) => [id, id]));
  healthy.kill("SIGTERM");
  expect(await healthy.exited).toBe(143);
  expect(box.processes()).toEqual([]);
});
