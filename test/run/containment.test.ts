import { describe, expect, test } from "vitest";
import { hasNamespaces, IN_PID_NAMESPACE } from "../../scripts/namespace";
import { FIXTURES, OMA, Sandbox } from "../support/sandbox";
import { ENDLESS_GRACE, expire, keeperOf } from "../support/sessions";

const HANG = "touch ready; sleep 600";
const ESCAPING = `sleep 600 & setsid sleep 600 & (env -i setsid /bin/sleep 600 &); ${HANG}`;
const COUNTS_TERMS = "trap 'echo TERM >>terms' TERM; touch ready; while :; do sleep 0.05; done";
const shape = (name) => `setsid python3 ${FIXTURES}/shapes.py ${name} & sleep 600`;

async function started(script, flags = ["--grace-seconds", "0.2"], box = new Sandbox()) {
  const run = box.start(["run", "--session-id", "s", ...flags, "bash", "-c", script]);
  await box.until("ready");
  return { box, run };
}

describe("nothing outlives the deadline", () => {
  test.each([
    ["new sessions and cleared environments", ESCAPING],
    ["ignored TERM", `trap '' TERM; ${ESCAPING}`],
    ["a respawner", `setsid bash -c "trap '' TERM; while :; do (setsid sleep 600 &); sleep 0.02; done" & ${HANG}`],
    ["a process whose first thread has ended", shape("first_thread_ends")],
    ["the child of a thread", shape("child_of_a_thread")],
    ["a name that looks like a zombie's status", shape("misleading_name")],
    ["a process that poses as a keeper", shape("poses_as_keeper")],
    [
      "a command that keeps stopping its keeper",
      `trap '' TERM; touch ready; while :; do kill -STOP $PPID; sleep 0.01; done`,
    ],
  ])("%s", async (_name, script) => {
    const { box, run } = await started(script);
    await expire(box, "s");
    expect(await run.exited).toBe(124);
    expect(box.processes()).toEqual([]);
    expect((await box.status("s")).survivors).toEqual([]);
  });

  test.each([
    ["a stopped child", `bash -c 'trap "touch saved; exit" TERM; touch ready; kill -STOP $$; sleep 600' & wait`],
    ["a handler's own children", `trap 'sleep 0.3 && touch saved; exit' TERM; sleep 600 & touch ready; wait`],
    ["what a handler leaves behind", `trap 'touch saved; setsid sleep 600 & exit' TERM; sleep 600 & touch ready; wait`],
    ["a command under timeout", `timeout 600 sh -c 'trap ": >saved; exit" TERM; sleep 600 & touch ready; wait'`],
  ])("and TERM is enough for %s", async (_name, script) => {
    const { box, run } = await started(script, ENDLESS_GRACE);
    await expire(box, "s");
    expect(await run.exited).toBe(124);
    expect(box.has("saved")).toBe(true);
  });
});

describe("signals to oma", () => {
  test.each([
    ["SIGINT", 130, "cancelled", "cancelled"],
    ["SIGTERM", 143, null, "interrupted"],
    ["SIGHUP", 129, null, "interrupted"],
    ["SIGQUIT", 131, null, "interrupted"],
  ])("%s exits %i", async (signal, code, stopReason, state) => {
    const { box, run } = await started(ESCAPING, ENDLESS_GRACE);
    run.kill(signal);
    expect(await run.exited).toBe(code);
    expect(box.processes()).toEqual([]);
    expect(await box.status("s")).toMatchObject({ stopReason, tasks: [{ state }] });
  });

  test("a second Ctrl-C skips the grace, after one TERM", async () => {
    const { box, run } = await started(COUNTS_TERMS, ENDLESS_GRACE);
    run.kill("SIGINT");
    await box.until("terms");
    run.kill("SIGINT");
    expect(await run.exited).toBe(130);
    expect(box.read("terms")).toBe("TERM\n");
  });

  test("after SIGKILL the keeper ends the tree, with no second TERM", async () => {
    const { box, run } = await started(`setsid sleep 600 & ${COUNTS_TERMS}`, ["--grace-seconds", "2"]);
    run.kill("SIGTERM");
    await box.until("terms");
    run.kill("SIGKILL");
    await expect.poll(() => box.processes()).toEqual([]);
    expect(box.read("terms")).toBe("TERM\n");
  });

  test("while it is frozen the keeper holds the deadline", async () => {
    const { box, run } = await started(ESCAPING, ["--timeout-seconds", "4", "--grace-seconds", "0.2"]);
    run.kill("SIGSTOP");
    await expect.poll(() => box.processes().map(({ pid }) => pid)).toEqual([run.pid]);
    run.kill("SIGCONT");
    expect(await run.exited).toBe(124);
  });
});

describe("signals to the keeper", () => {
  test("after SIGKILL oma ends the tree, cleared environments included", async () => {
    const { box, run } = await started(ESCAPING, ENDLESS_GRACE);
    process.kill(keeperOf(box, "s"), "SIGKILL");
    expect(await run.done).toMatchObject({ code: 125, stderr: expect.stringContaining("keeper process was killed") });
    expect(box.processes()).toEqual([]);
  });

  test.each(["STOP", "TERM", "INT", "HUP", "USR1"])("SIG%s does not lose the command's exit code", async (signal) => {
    expect((await new Sandbox().oma(["run", "sh", "-c", `kill -${signal} $PPID; exit 7`])).code).toBe(7);
  });
});

describe("strangers", () => {
  test("a child that oma inherits through exec is left alone, even when the keeper is killed", async () => {
    const box = new Sandbox();
    const run = box.spawn(["bash", "-c", "sleep 601 & exec oma run sh -c 'sleep 600 & kill -KILL $PPID; wait'"]);
    expect(await run.exited).toBe(125);
    expect(box.processes().map(({ command }) => command)).toEqual(["sleep 601"]);
  });

  test("a daemon from before the session is left alone, with what it starts for a task", async () => {
    const box = new Sandbox();
    box.spawn(["sh", "-c", "mkfifo requests; read request <requests; sleep 601 & touch ready; wait"]);
    await box.until("requests");
    const { run } = await started("echo go >requests; sleep 600", ENDLESS_GRACE, box);
    await expire(box, "s");
    await run.exited;
    expect(box.processes().map(({ command }) => command)).toContain("sleep 601");
  });

  test.each([
    ["exits", "", 0],
    ["is stopped", "sleep 600", 124],
  ])("a spared program and its children live on when the command %s", async (_name, rest, code) => {
    const box = new Sandbox();
    box.config({ session: { execution: { spare: ["shared-daemon"] } } });
    box.program("shared-daemon", "sleep 601 & touch up; wait");
    const script = `setsid shared-daemon >/dev/null 2>&1 & sleep 600 & until [ -e up ]; do :; done; touch ready; ${rest}`;
    const { run } = await started(script, ENDLESS_GRACE, box);
    if (rest) await expire(box, "s");
    expect(await run.done).toMatchObject({ code, stderr: expect.stringContaining("spared 2 processes") });
    expect((await box.oma(["cleanup"])).code).toBe(0);
    const commands = box.processes().map(({ command }) => command);
    expect(commands).toEqual(expect.arrayContaining([expect.stringMatching(/shared-daemon$/), "sleep 601"]));
    expect(commands).toHaveLength(2);
  });
});

test.runIf(hasNamespaces)("a zombie under a PID 1 that never reaps is no survivor", async () => {
  const box = new Sandbox();
  // Inheriting a child keeps oma from adopting orphans, so they fall to PID 1.
  const oma = `true & exec "${process.execPath}" "${OMA}" run --session-id s sh -c 'sleep 600 & kill -KILL $PPID; wait'`;
  box.write("inner.sh", `sh -c "$(cat oma.sh)"; oma agent status s --json >status.tmp; mv status.tmp status.json`);
  box.write("oma.sh", oma);
  box.spawn([...IN_PID_NAMESPACE, "sh", "-c", "sh inner.sh & exec sleep 600"]);
  await box.until("status.json");
  expect(JSON.parse(box.read("status.json"))).toMatchObject({ survivors: [], tasks: [{ exitCode: 125 }] });
  expect(box.journal("s").find(({ type }) => type === "end").survivors).toBeUndefined();
});
