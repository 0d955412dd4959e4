import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hasNamespaces, IN_PID_NAMESPACE } from "../../scripts/namespace";
import { OMA, Sandbox } from "../support/sandbox";
import { keeperOf, killWithKeeper } from "../support/sessions";

const TREE = "setsid sleep 601 & env -i /bin/sleep 602 & touch ready; exec sleep 603";
const commandsIn = (box) =>
  box
    .processes()
    .map(({ command }) => command)
    .sort();

async function cleanup(box, ...flags) {
  const { code, stdout } = await box.oma(["cleanup", "--json", ...flags]);
  return { code, processes: JSON.parse(stdout).processes };
}

async function orphanedTree(box, sessionFlags = ["--session-id", "s"]) {
  const run = box.start(["run", ...sessionFlags, "sh", "-c", TREE]);
  await expect.poll(() => commandsIn(box).filter((command) => /^(\/bin\/)?sleep/.test(command))).toHaveLength(3);
  const keeper = box.processes().find(({ command }) => command.startsWith("oma-keeper"));
  if (sessionFlags.length > 0) await expect.poll(() => box.journal("s").at(-1).type).toBe("leader");
  killWithKeeper(run, keeper.pid);
  await expect.poll(() => commandsIn(box)).toHaveLength(3);
}

function editJournal(box, edit) {
  const events = box.journal("s");
  for (const event of events) edit(event);
  writeFileSync(box.journalPath("s"), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
}

test.each([
  ["a named session", ["--session-id", "s"]],
  ["an unnamed run", []],
])("finds and stops what %s left when oma and the keeper were both killed", async (_name, flags) => {
  const box = new Sandbox();
  await orphanedTree(box, flags);
  const files = () => readdirSync(box.root, { recursive: true }).sort();
  const before = files();

  const planned = await cleanup(box, "--dry-run");
  expect(planned.processes.map(({ command, action }) => `${action} ${command}`).sort()).toEqual([
    "stop /bin/sleep 602",
    "stop sleep 601",
    "stop sleep 603",
  ]);
  expect(box.processes()).toHaveLength(3);

  expect(await cleanup(box)).toMatchObject({ code: 0, processes: Array(3).fill({ action: "stopped" }) });
  expect(box.processes()).toEqual([]);
  expect(files()).toEqual(before);
  expect(await cleanup(box)).toEqual({ code: 0, processes: [] });
});

test("status shows a crash and its survivors", async () => {
  const box = new Sandbox();
  await orphanedTree(box);
  const { survivors, tasks } = await box.status("s");
  expect(tasks).toMatchObject([{ state: "crashed" }]);
  expect(survivors.map(({ pid }) => pid).sort()).toEqual(
    box
      .processes()
      .map(({ pid }) => pid)
      .sort(),
  );
});

test("leaves a healthy run alone", async () => {
  const box = new Sandbox();
  const run = box.start(["run", "sh", "-c", "touch ready; read line"], { input: null });
  await box.until("ready");
  expect(await cleanup(box)).toMatchObject({ code: 0, processes: [{ action: "leave" }] });
  run.stdin.end("go on\n");
  expect(await run.exited).toBe(0);
});

test("stops the tree of a frozen oma once its session is closed", async () => {
  const box = new Sandbox();
  const run = box.start(["run", "--session-id", "s", "sh", "-c", TREE]);
  await box.until("ready");
  run.kill("SIGSTOP");
  await box.oma(["run", "--session-id", "s", "--deadline", new Date().toISOString(), "true"]);
  expect((await cleanup(box)).code).toBe(0);
  expect(box.processes().map(({ pid }) => pid)).toEqual([run.pid]);
});

test("never signals itself or its ancestors", async () => {
  const box = new Sandbox();
  const script =
    "sleep 601 & touch ready; until [ -e go ]; do :; done; oma cleanup; echo $? >code.tmp; mv code.tmp code";
  const run = box.start(["run", "--session-id", "s", "sh", "-c", script]);
  await box.until("ready");
  killWithKeeper(run, keeperOf(box, "s"));
  await run.exited;
  box.write("go", "");
  await box.until("code");
  expect(box.read("code")).toBe("0\n");
  await expect.poll(() => box.processes()).toEqual([]);
});

test.each([
  ["another boot", (event) => event.host && Object.assign(event.host, { boot: "earlier" }), 0, "stale"],
  ["another host", (event) => event.host && Object.assign(event.host, { boot: "x", name: "far" }), 125, "unreachable"],
  [
    "another start time",
    (event) => {
      if (event.tree) event.tree = "another-marker";
      if (event.type === "leader") event.process.start = "1";
    },
    0,
    "stale",
  ],
])("does not touch a live PID that was recorded with %s", async (_name, edit, code, action) => {
  const box = new Sandbox();
  await orphanedTree(box);
  editJournal(box, edit);
  expect(await cleanup(box)).toMatchObject({ code, processes: [{ action }] });
  expect(box.processes()).toHaveLength(3);
});

const KILL_BOTH = `
  oma run --session-id s sh -c 'echo $$ $PPID >pids.tmp; mv pids.tmp pids; exec sleep 601' & owner=$!
  until [ -e pids ] && grep -q '"leader"' .agents/state/executions/s/journal.jsonl; do sleep 0.02; done
  read leader keeper <pids
  kill -STOP $owner; kill -KILL $keeper $owner; wait $owner`;

test.runIf(hasNamespaces)("does not touch a stranger that has really been given the recorded PID", async () => {
  const box = new Sandbox();
  const script = `${KILL_BOTH}
    kill -KILL $leader; while [ -e /proc/$leader ]; do sleep 0.02; done
    echo $((leader - 1)) >/proc/sys/kernel/ns_last_pid; setsid sleep 602 &
    [ $! = $leader ] && oma cleanup --json && kill -0 $leader`;
  const { code, stdout } = await box.spawn([...IN_PID_NAMESPACE, "bash", "-c", script]).done;
  expect(code).toBe(0);
  expect(JSON.parse(stdout).processes).toMatchObject([{ command: "sleep 602", action: "stale" }]);
});

test.runIf(hasNamespaces)("never signals into another PID namespace, and keeps the record", async () => {
  const box = new Sandbox();
  box.spawn([...IN_PID_NAMESPACE, "bash", "-c", `${KILL_BOTH}; touch ready; sleep 600`]);
  await box.until("ready");
  expect(await cleanup(box)).toMatchObject({ code: 125, processes: [{ action: "unreachable" }] });
  expect(commandsIn(box)).toContain("sleep 601");
  expect((await box.status("s")).survivors).toHaveLength(1);
});

// Only root can make another user's process.
test.runIf(process.getuid() === 0)("reports a process that it may not signal, for as long as it lives", async () => {
  const box = new Sandbox();
  chmodSync(box.root, 0o755);
  const withoutKill = ["setpriv", "--bounding-set=-kill", process.execPath, OMA];
  const asNobody = "setpriv --reuid=65534 sh -c 'echo up; exec sleep 601' >up 2>&1 & until [ -s up ]; do :; done";
  const run = box.spawn([...withoutKill, "run", "--session-id", "s", "--grace-seconds", "0", "sh", "-c", asNobody]);
  expect(await run.done).toMatchObject({ code: 125, stderr: expect.stringContaining("could not stop 1 process") });

  const refused = await box.spawn([...withoutKill, "cleanup", "--json"]).done;
  expect(refused.code).toBe(125);
  expect(JSON.parse(refused.stdout).processes).toMatchObject([{ command: "sleep 601", action: "survived" }]);
  expect((await box.status("s")).survivors).toMatchObject([{ command: "sleep 601" }]);

  expect(await cleanup(box)).toMatchObject({ code: 0, processes: [{ action: "stopped" }] });
  expect((await box.status("s")).survivors).toEqual([]);
  expect(box.processes()).toEqual([]);
});
