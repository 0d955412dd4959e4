// Stops and losses, through a stand-in for ssh. test/real-runners shows them on every real engine.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { allProcesses, expectExit } from "./support/project";
import { withStandInSsh } from "./support/stand-in";

function remoteOmaOf(box) {
  const { marker } = box.events("remote-job").at(-1);
  return allProcesses().find(({ command }) => command.startsWith("node -") && command.includes(marker));
}

test("a cancel brings the work home, and leaves nothing", async () => {
  const box = withStandInSsh();
  const oma = await box.startHanging();

  expectExit(await box.agent("cancel", "s"), 0);

  expect([box.work("early.txt"), box.remains()]).toEqual(["early\n", []]);
  expectExit(await oma.done, 130);
});

test("a host whose clock is a day slow gives no more time", async () => {
  const box = withStandInSsh();
  const slowClock = box.write("../slow.cjs", "const now = Date.now; Date.now = () => now() - 864e5;");
  box.write("../host/bin/node", `#!/bin/sh\nexec "${process.execPath}" --require ${slowClock} "$@"\n`, 0o755);
  const oma = await box.startHanging(
    { run: `echo "$OMA_EXECUTION_DEADLINE" >deadline.txt; ${box.hang}` },
    "--timeout",
    "1h",
  );
  await expect.poll(() => box.work("deadline.txt")).toBeDefined();

  const leftOnHost = Date.parse(box.work("deadline.txt").trim()) - (Date.now() - 864e5);

  expect(leftOnHost).toBeGreaterThan(3000_000);
  expect(leftOnHost).toBeLessThan(3600_000);
  await box.expire();
  expectExit(await oma.done, 124);
});

test("a lost job on a host that cannot be reached is a survivor, until cleanup has reached the host", async () => {
  const box = withStandInSsh();
  const oma = await box.startHanging();
  box.write("../host/down", "");

  process.kill(remoteOmaOf(box).pid, "SIGKILL");
  const { code, stderr } = await oma.done;

  expect(code).not.toBe(0);
  expect(stderr).toMatch(/job oma-\w+ on runner far/);
  expect((await box.status("s")).survivors).toMatchObject([
    { task: "t", command: expect.stringContaining("No route") },
  ]);
  expectExit(await box.oma(["cleanup", "--yes"]), 125);
  rmSync(box.path("../host/down"));
  expectExit(await box.oma(["cleanup", "--yes"]), 0);
  expect([(await box.status("s")).survivors, box.remains()]).toEqual([[], []]);
});

test("an unknown runner, and a host without Node, are named before any work", async () => {
  const box = withStandInSsh({ env: { HOST_PATH: "/nowhere" } });

  expect((await box.runTask({ run: "true", runner: "fra" })).stderr).toMatch(/no runner "fra".*far/);
  expect((await box.runTask({ run: "true" })).stderr).toContain("Node is not installed there");
  expect((await box.oma(["doctor"])).stdout).toMatch(/failed +runner far +Node is not installed there/);
});
