import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Journal, readSession } from "../../lib/session/journal";
import { Sandbox } from "../support/sandbox";

const HEADER = { type: "session", at: 1, version: 1, id: "s", uid: "u", root: "/" };

test("a command that writes back an old copy of the journal loses nobody's later records", () => {
  const folder = new Sandbox().path("state/s");
  const [busy, sleepy] = [new Journal(folder, "create"), new Journal(folder, "create")];
  onTestFinished(() => {
    for (const journal of [busy, sleepy]) journal.close();
  });
  const spawn = { type: "spawn", at: 2 };
  busy.append([HEADER, spawn]);
  rmSync(folder, { recursive: true });
  busy.refresh();
  busy.append([spawn, { type: "deadline", at: 3, deadline: { time: 9, source: "--deadline" } }]);
  rmSync(folder, { recursive: true });

  for (const journal of [sleepy, busy, sleepy]) journal.refresh();

  for (const state of [busy.state, sleepy.state, readSession(folder)]) {
    expect(state).toMatchObject({ deadline: { time: 9 }, spawns: 2 });
  }
});

test("an agent that deletes the state cannot end its session with a nested command's flags", async () => {
  const box = new Sandbox();
  // Its oma is frozen meanwhile, so that the nested command finds the journal missing.
  const script = `read -r _ _ _ oma _ </proc/$PPID/stat
    flock "$OMA_EXECUTION_STATE" sh -c 'kill -STOP $0; until grep -q "^State:.T" /proc/$0/status; do :; done' $oma
    rm -r .agents/state
    oma run --session-id s --timeout 0.001 sleep 600
    kill -CONT $oma`;

  await box.oma(["run", "--session-id", "s", "--timeout", "1h", "sh", "-c", script]);

  expect(await box.status("s")).toMatchObject({ stopReason: null });
  expect(box.journal("s").filter(({ type }) => type === "session")).toHaveLength(2);
});
