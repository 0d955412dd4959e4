import { lstatSync, readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Keeper } from "../../lib/process/keeper";
import { Tree } from "../../lib/process/tree";
import { LogFollower } from "../../lib/session/log-follower";
import { hasNamespaces, isolated } from "../faults/support";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";

const LOGS = ".agents/state/executions/s/logs";
const LOG = `${LOGS}/t.1.command.log`;
const PARALLEL = ["agent", "parallel", "tasks.yaml", "--session-id", "s"];
const NOTICE = /\n?\[oma: (\d+) bytes were dropped here, to keep this log within max_log_mb\]\n/g;
const sequence = (last) => Array.from({ length: last }, (_, index) => `${index + 1}\n`).join("");

function withTask(task, box = new Sandbox()) {
  box.write("tasks.yaml", { tasks: [{ id: "t", ...task }] });
  return box;
}

test("writing to /dev/stderr or /dev/stdout by name adds to the log, in order", async () => {
  const box = withTask({ run: "echo 1; echo 2 >/dev/stderr; echo 3 >&2; echo 4 >/dev/stdout" });
  await box.oma(PARALLEL);
  expect(box.read(LOG)).toBe(sequence(4));
});

test("what a command writes after oma has been killed is logged", async () => {
  const box = withTask({ run: "trap 'seq 50000; exit' TERM; : >ready; sleep 600 & wait" });
  const oma = box.start(PARALLEL);
  await box.until("ready");
  oma.kill("SIGKILL");
  await expect.poll(() => box.processes()).toEqual([]);
  expect(box.read(LOG) === sequence(50_000)).toBe(true);
});

test.each(["echo 2", "true"])("a log that its command deletes is put back, before `%s`", async (next) => {
  const box = withTask({ run: `echo 1; until [ -s ${LOG} ]; do :; done; find . -name '*.log' -delete; ${next}` });
  expect((await box.oma(PARALLEL)).code).toBe(0);
  expect(box.read(LOG)).toBe(sequence(next === "true" ? 1 : 2));
});

test("a process outside the tree that holds its pipe does not hold up the step", async () => {
  const box = withTask({ run: "echo $$ >next; mv next pid; until [ -e held ]; do sleep 0.02; done; echo last" });
  const oma = box.start(PARALLEL);
  await box.until("pid");
  box.sh("exec 3>/proc/$(cat pid)/fd/1; : >held; exec sleep 600");
  expect(await oma.exited).toBe(0);
  expect(box.read(LOG)).toBe("last\n");
});

test("a spared process can go on writing to the log", async () => {
  const daemon = "until [ -e go ]; do ./spared -c :; done; echo later";
  const box = withTask({ run: `cp /bin/sh spared; ./spared -c ': >up; ${daemon}' & until [ -e up ]; do :; done` });
  box.config({ session: { execution: { spare: ["spared"] } } });
  expect(await box.start(PARALLEL).exited).toBe(0);
  box.write("go", "");
  await expect.poll(() => box.read(LOG)).toBe("later\n");
});

test.runIf(hasNamespaces)("a log that cannot be written stops its command, with the cause", async () => {
  const box = withTask({ run: "head -c 1000000 /dev/zero; sleep 600" });
  const script = `mkdir .agents/state; mount -t tmpfs -o size=256k disk .agents/state
    oma ${PARALLEL.join(" ")} >&2; [ $? != 0 ] && echo failed $(sleepers)`;
  const { lines, stderr } = await isolated(box, script);
  expect(lines).toEqual(["failed 0"]);
  expect(stderr).toMatch(/no space left/i);
});

describe("max_log_mb", () => {
  test("keeps the start and the end, and says how much lay between them", async () => {
    const box = withTask({ run: "seq 200000", max_log_mb: 0.1 });
    await box.oma(PARALLEL);

    const [log, whole] = [box.read(LOG), sequence(200_000)];
    const [start, dropped, end] = log.split(NOTICE);
    expect(log.length).toBeLessThanOrEqual(0.1 * 2 ** 20 + 1);
    expect(Math.min(start.length, end.length)).toBeGreaterThan(20_000);
    expect(`${start}\n${whole.substr(start.length + 1, Number(dropped))}${end}` === whole).toBe(true);
    expect((await box.oma(["agent", "logs", "s", "--raw"])).stdout === log).toBe(true);
  });

  test("takes nothing from what `oma run` passes on to a slow reader", async () => {
    const oma = "oma run --idle-timeout-seconds 600 --max-log-mb 1";
    const { stdout } = await new Sandbox().sh(`${oma} seq 600000 | { sleep 0.3; cksum; }; seq 600000 | cksum`);
    expect(stdout).toMatch(/^(\d+ \d+\n)\1$/);
  });

  test("hides no usage from a cap, even in the part that is dropped", async () => {
    const box = new Sandbox();
    const reply = {
      type: "assistant",
      message: { id: "m", model: "claude-sonnet-4-5", content: [], usage: { input_tokens: 50_000, output_tokens: 0 } },
    };
    const flood = "yes $(printf %01000d 0) | head -n 3000";
    fakeClaude(box, { script: `${flood}; echo '${JSON.stringify(reply)}'; ${flood}; sleep 600` });
    const flags = ["--vendor", "claude", "--max-log-mb", "1", "--max-cost", "0.01"];
    await box.oma(["agent", "spawn", "t", "go", "s", ...flags]);
    expect(box.journal("s").find(({ type }) => type === "finish")).toMatchObject({ stop: "quota" });
    expect(box.read(`${LOGS}/t.1.agent.log`).includes("assistant")).toBe(false);
  });

  test("a follower gets every byte if the keeper waits for it, and otherwise true bytes with notices between", async () => {
    const box = new Sandbox();
    let runs = 0;
    const follow = async (last, maxLogBytes, route) => {
      const path = box.write(`${runs++}.log`, "");
      const follower = new LogFollower(path);
      let seen = "";
      const catchUp = async () => {
        for (let piece = follower.readPiece(); piece; piece = follower.readPiece()) seen += piece.bytes;
      };
      const command = { program: "/usr/bin/seq", argv: ["seq", `${last}`], cwd: box.dir, environment: "", spare: [] };
      const streams = [{ route: "inherit" }, { route, path }, { route: "inherit" }];
      const launch = { ...command, streams, maxLogBytes, marker: "m", deadline: Infinity, graceMs: 0 };
      const keeper = new Keeper();
      const tree = new Tree(keeper, launch, { onStart() {}, onFullLog: catchUp, onLogFailure: expect.unreachable });
      while (!tree.logged.isOpen) await catchUp().then(() => new Promise(setImmediate));
      await catchUp();
      keeper.close();
      expect(lstatSync(path).size).toBeLessThanOrEqual(maxLogBytes);
      expect(follower.measure()).toBe(sequence(last).length);
      return seen;
    };
    const sizes = [fc.integer({ min: 1, max: 8000 }), fc.integer({ min: 1024, max: 20_000 })];

    const property = fc.asyncProperty(...sizes, async (last, maxLogBytes) => {
      const whole = sequence(last);
      expect((await follow(last, maxLogBytes, "followed-log")) === whole).toBe(true);
      const stretches = (await follow(last, maxLogBytes, "log")).split(NOTICE).filter((_, index) => index % 2 === 0);
      let place = 0;
      for (const stretch of stretches) {
        place = whole.indexOf(stretch, place);
        expect(place).toBeGreaterThanOrEqual(0);
      }
      expect(whole.startsWith(stretches[0]) && whole.endsWith(stretches.at(-1))).toBe(true);
    });
    await fc.assert(property, { seed: 9, numRuns: 15 });
  });
});

describe("a link that a command plants among the logs", () => {
  test.each([
    ["in place of the next log", `ln -s "$PWD/outside/t.1.verify.log" ${LOGS}/`],
    ["in place of their folder", `rm -r ${LOGS}; ln -s "$PWD/outside" ${LOGS}`],
  ])("is not written through, %s", async (_name, plant) => {
    const box = withTask({ run: plant, verify: "echo checked" });
    box.write("outside/t.1.verify.log", "precious");
    expect((await box.oma(PARALLEL)).code).toBe(0);
    expect(readdirSync(box.path("outside"))).toEqual(["t.1.verify.log"]);
    expect(readFileSync(box.path("outside/t.1.verify.log"), "utf8")).toBe("precious");
    expect(box.read(`${LOGS}/t.1.verify.log`)).toBe("checked\n");
  });

  test.each([
    ["a file", `ln -sf "$PWD/outside/t.1.command.log" ${LOG}`],
    ["a folder", `rm -r ${LOGS}; ln -s "$PWD/outside" ${LOGS}`],
    ["a FIFO", `rm ${LOG}; mkfifo ${LOG}`],
  ])("is not read, be it %s", async (_name, plant) => {
    const box = withTask({ run: `${plant}; false` });
    box.write("outside/t.1.command.log", "hush-hush");
    const outputs = [await box.oma(PARALLEL), await box.oma(["agent", "logs", "s"])];
    expect(outputs.map(({ code }) => code)).toEqual([1, 0]);
    expect(JSON.stringify(outputs)).not.toContain("hush-hush");
  });
});
