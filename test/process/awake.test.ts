import { describe, expect, test, vi } from "vitest";
import { keepingAwake } from "../../lib/process/awake";
import { Latch } from "../../lib/process/wait";
import { OMA, Sandbox } from "../support/sandbox";

const HELPER = 'echo "$1" >>"$TEST_SANDBOX/project/asked"; shift 3; "$@"; touch "$TEST_SANDBOX/project/released"';

function laptop(helper = HELPER) {
  const box = new Sandbox();
  box.program("systemd-inhibit", helper);
  box.env.OMA_KEEP_AWAKE = undefined;
  return box;
}

/** Work that has lasted an hour when this returns. The result ends it. */
function longWork(variables) {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const finish = new Latch();
  const done = keepingAwake(variables, () => finish.opened.then(() => "result"));
  const timers = vi.getTimerCount();
  vi.advanceTimersByTime(3600e3);
  vi.useRealTimers();
  const end = () => {
    finish.open();
    return done;
  };
  return { timers, end };
}

describe.runIf(process.platform === "linux")("keeping the machine awake", () => {
  test("overlapping work shares one request, which ends with the last of it", async () => {
    const box = laptop();
    const [first, second] = [longWork(box.env), longWork(box.env)];
    await box.until("asked");

    await first.end();
    expect(box.has("released")).toBe(false);
    await second.end();
    expect([box.read("asked"), box.processes()]).toEqual(["--what=idle\n", []]);
  });

  test("under GNOME, the desktop is asked", async () => {
    const box = laptop();
    box.program("gnome-session-inhibit", `shift 5; echo "$1" >"${box.path("asked")}"; shift; exec "$@"`);
    const work = longWork({ ...box.env, XDG_CURRENT_DESKTOP: "ubuntu:GNOME" });
    await box.until("asked");

    await work.end();
    expect([box.read("asked"), box.processes()]).toEqual(["suspend\n", []]);
  });

  test("a helper that hangs is killed, with what it started", async () => {
    const box = laptop('sleep 600 & touch "$TEST_SANDBOX/project/asked"; wait');
    const work = longWork(box.env);
    await box.until("asked");

    await work.end();
    await expect.poll(() => box.processes()).toEqual([]);
  });

  test("work goes on where there is no helper", async () => {
    expect(await longWork({ PATH: "/nowhere" }).end()).toBe("result");
  });

  test.for([{ OMA_KEEP_AWAKE: "0" }, { OMA_EXECUTION_OWNER: "tree" }])(
    "nothing is asked with %o",
    async (variables) => {
      const work = longWork({ ...laptop().env, ...variables });
      await work.end();
      expect(work.timers).toBe(0);
    },
  );

  test("a long `oma run` asks, and the request ends when oma is killed", async () => {
    const box = laptop();
    const oma = box.start(["run", "--", "sleep", "600"]);
    await box.until("asked");

    oma.kill("SIGKILL");
    await box.until("released");
    await expect.poll(() => box.processes()).toEqual([]);
  });
});

test("sleep counts against the deadline, but not as silence", async () => {
  const box = new Sandbox();
  // The wall clock and the uptime both jump by an hour, as they do through sleep.
  box.write(
    "sleep.cjs",
    `const slept = () => (require("node:fs").existsSync("asleep") ? 3600e3 : 0);
    const [now, dlopen] = [Date.now, process.dlopen];
    Date.now = () => now() + slept();
    process.dlopen = (module, ...rest) => {
      dlopen(module, ...rest);
      const { uptimeMs } = module.exports;
      let readings = 0;
      module.exports.uptimeMs = () => {
        if (slept() && ++readings === 3) require("node:fs").writeFileSync("awake", "");
        return uptimeMs() + slept();
      };
    };`,
  );
  const script = "sleep 0.3; touch asleep; until [ -e awake ]; do sleep 0.05; done; sleep 0.6";
  const run = (...limits) =>
    box.spawn([process.execPath, "--require", "./sleep.cjs", OMA, "run", ...limits, "--", "sh", "-c", script]).done;

  expect(await run("--idle-timeout-seconds", "600")).toMatchObject({ code: 0 });
  await box.sh("rm asleep awake");
  expect(await run("--timeout-seconds", "600")).toMatchObject({ code: 124 });
});
