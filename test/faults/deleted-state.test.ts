import { rmSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Journal, readSession } from "../../lib/journal/journal";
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

test("a log is not made again ahead of the journal, even while another command holds the lock", async () => {
  const box = new Sandbox();
  const run = box.start([
    "run",
    "--session-id",
    "s",
    "--verify",
    "true",
    "sh",
    "-c",
    "mkfifo go; touch ready; read -r _ <go",
  ]);
  await box.until("ready");
  box.spawn(["flock", box.journalPath("s"), "sh", "-c", "touch locked; sleep 600"]);
  await box.until("locked");

  await box.sh("rm -r .agents/state; echo >go");
  await box.until(".agents/state/executions/s/logs");

  expect(box.journal("s")[0]).toMatchObject({ type: "session" });
  expect(await run.exited).toBe(0);
});

describe("a journal that was made, but has no first record yet,", () => {
  const unborn = () => {
    const box = new Sandbox();
    box.write(".agents/state/executions/s/journal.jsonl", "");
    return box;
  };

  test("is closed by a cancel", async () => {
    const box = unborn();

    expect((await box.oma(["agent", "cancel", "s"])).code).toBe(0);

    expect((await box.oma(["run", "--session-id", "s", "true"])).code).toBe(130);
  });

  test("is not damaged by a resume", async () => {
    const box = unborn();

    expect((await box.oma(["agent", "resume", "s", "--as", "next"])).code).toBe(125);

    expect((await box.oma(["run", "--session-id", "s", "true"])).code).toBe(0);
  });
});
