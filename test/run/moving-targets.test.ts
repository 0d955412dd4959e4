// Trees that change while they are being listed.
import { beforeAll, describe, expect, test } from "vitest";
import { isAlive } from "../../lib/process/identity";
import { native } from "../../lib/process/native";
import { BUILD_LIMIT_MS, buildProgram } from "../native/programs";
import { Sandbox } from "../support/sandbox";
import { expire, keeperOf } from "../support/sessions";

const RUN = ["run", "--session-id", "s", "--grace-seconds", "0.2", "sh", "-c"];

let hopper: string;
beforeAll(async () => {
  hopper = await buildProgram("hopper");
}, BUILD_LIMIT_MS);

describe.each([
  ["alone", [], []],
  ["beside a spared program, which lives on", ["shared-daemon"], ["sleep 601"]],
])("a process that keeps changing its PID, %s,", (_name, spare, left) => {
  test.each([
    ["at the deadline", "", (box) => expire(box, "s"), 124],
    ["at the deadline, though it keeps changing its session too", "setsid", (box) => expire(box, "s"), 124],
    ["when the keeper is killed", "", (box) => process.kill(keeperOf(box, "s"), "SIGKILL"), 125],
  ])("dies %s", async (_when, mode, stop, code) => {
    const box = new Sandbox();
    box.config({ session: { execution: { spare } } });
    box.program("shared-daemon", "sleep 601 & : >up; wait");
    const run = box.start([...RUN, `setsid shared-daemon & setsid ${hopper} ${mode} & sleep 600`]);
    await box.until("up", "ready");
    await stop(box);
    expect(await run.exited).toBe(code);
    expect((await box.sh("flock --nonblock ready true")).code).toBe(0);
    const sleepers = () => box.processes().flatMap(({ command }) => (command.startsWith("sleep") ? [command] : []));
    await expect.poll(sleepers).toEqual(left);
  });
});

test("a listing is whole although the keeper dies during it", { repeats: 4 }, async () => {
  const box = new Sandbox();
  const run = box.start([...RUN, "for _ in $(seq 50); do (sleep 600 &); done; : >ready; exec sleep 600"]);
  await box.until("ready");
  const { keeper, tree } = box.journal("s").find(({ type }) => type === "start");
  const count = () => native().listTree({ keeper, known: [], marker: tree, spare: [] }).length;
  const isAsleep = ({ command }) => command === "sleep 600";
  await expect.poll(() => box.processes().filter(isAsleep).length).toBe(51);

  run.kill("SIGSTOP");
  box.spawn(["sh", "-c", `kill -KILL ${keeper.pid}`]);
  const counts = new Set();
  do counts.add(count());
  while (isAlive(keeper));
  expect([...counts]).toEqual([51]);
});
