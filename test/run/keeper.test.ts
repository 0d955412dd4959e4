import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Keeper } from "../../lib/process/keeper";
import { Tree } from "../../lib/process/tree";
import { freezeOutsideLock, startStubborn } from "../faults/support";
import { Sandbox } from "../support/sandbox";

const recordsOf = (box, type) => box.journal("s").filter((record) => record.type === type);
const sleepers = (box) => box.processes().filter(({ command }) => command === "sleep 600");

test("each tree has a keeper of its own, and none outlives oma", async () => {
  const box = new Sandbox();
  box.write("tasks.yaml", {
    concurrency: 2,
    tasks: Array.from({ length: 12 }, () => ({ run: "echo $PPID >>keepers" })),
  });
  await box.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"]);
  expect(new Set(box.read("keepers").trim().split("\n")).size).toBe(12);
  expect(box.processes()).toEqual([]);
});

test.each([
  ["ended by itself", true, { exitCode: 7, stop: undefined }],
  ["was stopped", false, { exitCode: 0, stop: expect.any(String) }],
])("the journal learns that a command %s, though oma died before it heard", async (_name, endsFirst, expected) => {
  const box = new Sandbox();
  const script = "trap 'exit 0' TERM; : >ready; until [ -e go ]; do sleep 0.02; done; exit 7";
  const oma = box.start(["run", "--session-id", "s", "sh", "-c", script]);
  await box.until("ready");
  await freezeOutsideLock(box, oma.pid);
  if (endsFirst) {
    box.write("go", "");
    await expect.poll(() => existsSync(`/proc/${recordsOf(box, "start")[0].keeper.pid}/cwd`)).toBe(false);
  }
  oma.kill("SIGKILL");
  await oma.exited;

  await box.oma(["agent", "cancel", "s"]);

  const [{ exitCode, stop }] = recordsOf(box, "end");
  expect({ exitCode, stop }).toEqual(expected);
});

test("a command that closes the session stops the trees of a frozen one", async () => {
  const box = new Sandbox();
  const frozen = await startStubborn(box);
  await expect.poll(() => sleepers(box)).toHaveLength(2);
  await freezeOutsideLock(box, frozen.pid);
  const other = box.start(["run", "--session-id", "s", "sh", "-c", ": >other; exec sleep 600"]);
  await box.until("other");

  other.kill("SIGINT");

  expect(await other.exited).toBe(130);
  await expect.poll(() => sleepers(box)).toEqual([]);
});

test("a tree's load tells a helper's work from the command's", async () => {
  const box = new Sandbox();
  const argv = ["sh", "-c", "sh -c 'while :; do :; done'; :"];
  const streams = Array(3).fill({ route: "inherit" });
  const launch = { program: "/bin/sh", argv, cwd: box.dir, environment: "", streams, maxLogBytes: 0, marker: "m" };
  const keeper = new Keeper();
  const tree = new Tree(keeper, { ...launch, spare: [], deadline: Infinity, graceMs: 0 }, { onStart() {} });

  await expect.poll(() => tree.hasStarted && tree.load().helperCpuMs).toBeGreaterThanOrEqual(50);

  expect(tree.load().helpers).toHaveLength(1);
  expect(tree.load().leaderCpuMs).toBeLessThan(50);
  keeper.close();
});
