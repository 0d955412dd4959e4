import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Keeper } from "../../lib/process/keeper";
import { loadBinaries } from "../../lib/process/native";
import { decodeReport, encodeRequest, encodeStart } from "../../lib/process/protocol";
import { Sandbox } from "../support/sandbox";
import { freeze } from "./support";

const SEEDED = { seed: 6, numRuns: 200 };
const INHERIT = { route: "inherit" };

function startOf(box, argv, more = {}) {
  const launch = { program: argv[0], argv, cwd: box.dir, environment: "", marker: "m", spare: [] };
  const streams = [INHERIT, INHERIT, INHERIT];
  return encodeStart({ ...launch, streams, maxLogBytes: 2 ** 30, deadline: Infinity, graceMs: 0, ...more });
}

/** A real keeper, with this test in oma's place. `ended` gives its exit code and all that it reported. */
function connect(box) {
  // It expects to be started with all signals blocked.
  const words = ["--block-signal", loadBinaries().keeperPath, "3", "session"];
  const child = spawn("/usr/bin/env", words, { cwd: box.dir, env: {}, stdio: ["ignore", "ignore", "inherit", "pipe"] });
  const socket = child.stdio[3];
  let text = "";
  socket.setEncoding("utf8").on("data", (more) => (text += more));
  socket.on("error", () => {});
  const reports = () => text.split("\n").slice(0, -1).map(decodeReport);
  const ended = new Promise((done) => child.on("close", (code) => done({ code, reports: reports() })));
  const send = (bytes) => new Promise((sent) => socket.write(bytes, sent));
  return { pid: child.pid, socket, send, reports, ended };
}

/** Requests that were sent before a keeper listens would all arrive along with the hang-up. */
function listening({ pid }) {
  const isWaiting = () => /\(oma-keeper\) S/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  return expect.poll(isWaiting, { interval: 1 }).toBe(true);
}

test("whatever a keeper is sent, it reports in form, leaves nothing, and exits with 0", async () => {
  const box = new Sandbox();
  const odd = fc.constantFrom("", "-1", "0", "1", "1e999", "nan", "0x10", "99999999999", "start", "kill", "é\n");
  const field = fc.oneof(odd, fc.string());
  // No mangling below turns these into another program.
  const starts = [["/bin/sleep", "600"], ["/bin/true"], ["/no/such\nprogram"]].map((argv) => startOf(box, argv));
  const wellFormed = fc.constantFrom(
    ...starts,
    ...starts,
    ...[["terminate"], ["kill"], ["deadline", 0], ["signal", 10, "all"], ["stop-with", 0, "leader"], ["drop", 1]].map(
      (fields) => encodeRequest(fields),
    ),
  );
  const withOddField = fc
    .tuple(fc.constantFrom(...starts), fc.constantFrom(0, 1, 2, 5, 7, 13, 14, 15, 16, 17), odd)
    .map(([start, index, value]) =>
      encodeRequest(start.toString("utf8", 4).split("\0").slice(0, -1).with(index, value)),
    );
  const frame = fc.oneof(
    { arbitrary: wellFormed, weight: 4 },
    { arbitrary: withOddField, weight: 2 },
    { arbitrary: fc.array(field).map((fields) => encodeRequest(fields)), weight: 1 },
    { arbitrary: fc.tuple(wellFormed, fc.nat(40)).map(([bytes, length]) => bytes.subarray(0, length)), weight: 1 },
    { arbitrary: fc.uint8Array(), weight: 1 },
  );
  let trees = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(frame, { maxLength: 6 }), async (frames) => {
      const keeper = connect(box);
      await listening(keeper);
      for (const bytes of frames) await keeper.send(bytes).then(() => new Promise((done) => setTimeout(done, 1)));
      keeper.socket.end();

      const { code, reports } = await keeper.ended;
      expect(code).toBe(0);
      expect(reports).not.toContain(undefined);
      const starts = reports.filter(({ type }) => type === "started").length;
      expect(starts).toBeLessThanOrEqual(1);
      trees += starts;
    }),
    SEEDED,
  );

  expect(trees).toBeGreaterThan(0);
  expect(box.processes()).toEqual([]);
});

test("arguments arrive as they were given, however the request is cut up", async () => {
  const box = new Sandbox();
  const word = fc.string({ unit: "binary" }).filter((text) => !text.includes("\0"));
  const words = fc.array(fc.oneof(word, fc.constant("x".repeat(20_000))), { minLength: 1 });

  await fc.assert(
    fc.asyncProperty(words, fc.nat(), async (argv, pick) => {
      const keeper = connect(box);
      const stdout = { route: "file", path: box.write("out", "") };
      const request = startOf(box, ["/usr/bin/printf", "%s\\0", ...argv], { streams: [INHERIT, stdout, INHERIT] });
      const cut = pick % request.length;
      await keeper.send(request.subarray(0, cut));
      keeper.send(request.subarray(cut));
      expect((await keeper.ended).reports.at(-1)).toEqual({ type: "logged" });
      expect(box.read("out")).toBe(`${argv.join("\0")}\0`);
    }),
    { ...SEEDED, numRuns: 50 },
  );
});

test.each([
  ["a stop", (keeper) => keeper.send(encodeRequest(["terminate"]))],
  ["a deadline that has passed", (keeper) => keeper.send(encodeRequest(["deadline", 0]))],
  ["oma's death", (keeper) => new Promise((done) => keeper.socket.end(done))],
])("a frozen keeper does not act on a start that %s has overtaken", async (_, overtake) => {
  const box = new Sandbox();
  const keeper = connect(box);
  await freeze(keeper.pid);
  await keeper.send(startOf(box, ["/bin/sleep", "600"]));
  await overtake(keeper);

  process.kill(keeper.pid, "SIGCONT");

  const outcome = () => keeper.reports().find(({ type }) => type === "started" || type === "failed");
  await expect.poll(outcome).toBeDefined();
  expect(outcome().type).toBe("failed");
});

test("a keeper that runs out of descriptors as the command starts still keeps it", async () => {
  const box = new Sandbox();
  const keeper = connect(box);
  await listening(keeper);
  await box.sh(`prlimit --nofile=6: --pid ${keeper.pid}`);

  keeper.send(startOf(box, ["/bin/sleep", "600"]));
  await expect.poll(() => keeper.reports().at(-1)?.type).toBe("started");
  keeper.socket.end();

  expect((await keeper.ended).code).toBe(0);
  expect(box.processes()).toEqual([]);
});

test("oma hears each of a keeper's reports once, however they are cut up and whatever lies between them", () => {
  let hear: (text: string) => void;
  class KeeperHandle {
    identity = { pid: 0, start: "0" };
    constructor(_options, listener) {
      hear = listener;
    }
  }
  vi.spyOn(loadBinaries(), "addon", "get").mockReturnValue({ KeeperHandle });
  const text = fc.string({ unit: "grapheme" });
  const line = fc.oneof(
    fc
      .tuple(fc.nat(), fc.bigInt(0n, 2n ** 63n))
      .map(([pid, start]) => [`started ${pid} ${start}`, { type: "started", leader: { pid, start: `${start}` } }]),
    fc
      .tuple(fc.nat(255), text)
      .map(([exitCode, message]) => [`failed ${exitCode} ${message}`, { type: "failed", exitCode, message }]),
    fc.integer().map((exitCode) => [`exited ${exitCode} 0`, { type: "exited", exitCode }]),
    fc
      .tuple(fc.nat(), fc.nat())
      .map(([cpuMs, peakBytes]) => [
        `empty ${cpuMs} ${peakBytes} spared`,
        { type: "empty", cpuMs, peakBytes, leftSpared: true },
      ]),
    fc.constant(["stopping", { type: "stopping" }]),
    text.map((junk) => [junk]),
  );

  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 30 }), (lines, size) => {
      const heard = [];
      new Keeper().listener = (report) => heard.push(report);
      const stream = lines.map(([written]) => `${written}\n`).join("");
      for (let at = 0; at < stream.length; at += size) hear(stream.slice(at, at + size));
      expect(heard).toEqual(lines.flatMap(([, report]) => report ?? []));
    }),
    SEEDED,
  );
  vi.restoreAllMocks();
});
