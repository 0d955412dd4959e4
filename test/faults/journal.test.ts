import { appendFileSync, closeSync, openSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { OmaError } from "../../lib/errors";
import { sessionStatus } from "../../lib/inspect/status";
import { Journal, readSession } from "../../lib/journal/journal";
import { LineReader } from "../../lib/journal/line-reader";
import { surveyCleanup } from "../../lib/recover/cleanup";
import { SessionView } from "../../lib/session/view";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";
import { keeperOf, killWithKeeper } from "../support/sessions";
import { startStubborn } from "./support";

const SEEDED = { seed: 6, numRuns: 1000 };

/** A session with most kinds of record, whose deadline is shortened halfway. */
async function recordSession() {
  const box = new Sandbox();
  fakeClaude(box);
  const tasks = [
    { agent: "backend", task: "Grüße, 世界", verify: "true" },
    { run: "false", retries: 1, backoff_seconds: 0 },
  ];
  box.write("tasks.yaml", { tasks });
  await box.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s", "--timeout", "2h"]);
  await box.oma(["agent", "resume", "s", "--timeout", "1h"]);
  await box.oma(["agent", "cancel", "s"]);
  const path = box.journalPath("s");
  // Without the mark, only the records say that it was cancelled.
  rmSync(`${dirname(path)}/cancelled`);
  return { box, path, folder: dirname(path), bytes: readFileSync(path) };
}

test("cut at any byte, a journal keeps every whole line, takes new ones, and never means no deadline", async () => {
  const { box, path, folder, bytes } = await recordSession();
  const events = box.journal("s");
  expect(events.filter(({ deadline }) => deadline)).toHaveLength(2);

  for (let length = 0; length <= bytes.length; length++) {
    const cut = bytes.subarray(0, length);
    truncateSync(path);
    appendFileSync(path, cut);
    const kept = events.slice(0, cut.toString().split("\n").length - 1);
    if (kept.length === 0) {
      expect(() => readSession(folder)).toThrow("its first record is missing");
      continue;
    }
    const { deadline, stop } = readSession(folder);
    expect(deadline).toEqual(kept.findLast((event) => event.deadline).deadline);
    expect(stop).toEqual(kept.find(({ type }) => type === "stop"));

    const journal = new Journal(folder, "append");
    journal.tryLock();
    journal.append([{ type: "spawn", at: 0 }]);
    journal.close();
    expect(readFileSync(path, "utf8")).toBe(`${cut.subarray(0, cut.lastIndexOf("\n") + 1)}{"type":"spawn","at":0}\n`);
  }
});

test.each([0, 30])(
  "a journal cut to %i bytes under a running command stops it, and gives no new budget",
  async (size) => {
    const box = new Sandbox();
    const run = await startStubborn(box, ["--timeout", "1h"]);

    truncateSync(box.journalPath("s"), size);

    expect(await run.done).toMatchObject({ code: 125, stderr: expect.stringContaining("cut short") });
    expect(box.processes()).toEqual([]);
    expect(await box.oma(["run", "--session-id", "s", "echo", "ran"])).toMatchObject({ code: 125, stdout: "" });
  },
);

describe("a record of a later release", () => {
  const later = (box, fields = {}) =>
    appendFileSync(box.journalPath("s"), `${JSON.stringify({ type: "later", at: 1, ...fields })}\n`);

  test("is passed over if it says that it may be", async () => {
    const box = new Sandbox();
    await box.oma(["run", "--session-id", "s", "true"]);
    later(box, { skippable: true });

    expect(await box.oma(["run", "--session-id", "s", "echo", "ran"])).toEqual({
      code: 0,
      stdout: "ran\n",
      stderr: "",
    });
  });

  test.each([[["agent", "cancel", "s"]], [["cleanup", "-y"]]])("else refuses new work, but not %j", async (words) => {
    const box = new Sandbox();
    const run = await startStubborn(box);
    await expect.poll(() => box.journal("s").at(-1).type).toBe("leader");
    killWithKeeper(run, keeperOf(box, "s"));
    await run.exited;
    later(box);

    const refused = await box.oma(["run", "--session-id", "s", "echo", "ran"]);
    expect(refused).toMatchObject({
      code: 125,
      stdout: "",
      stderr: expect.stringMatching(/jsonl:\d+: .*"later".*upgrade oma/),
    });
    expect(box.processes()).not.toEqual([]);
    expect((await box.oma(words)).code).toBe(0);
    expect(box.processes()).toEqual([]);
  });
});

test("cleanup does not mind a session that has just removed itself", () => {
  expect(surveyCleanup({ folders: [new Sandbox().path("gone")], errors: [] })).toEqual({ sessions: [], errors: [] });
});

test("a mangled journal is read or refused by name, and what is read can be reported", async () => {
  const { box, path, folder, bytes } = await recordSession();
  const events = box.journal("s");
  const encode = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const spliced = fc
    .tuple(fc.nat(bytes.length), fc.nat(40), fc.uint8Array({ maxLength: 8 }))
    .map(([at, count, junk]) => Buffer.concat([bytes.subarray(0, at), junk, bytes.subarray(at + count)]));
  const shuffled = fc.shuffledSubarray(events).map((some) => encode([events[0], ...some]));
  const odd = fc.oneof(fc.jsonValue(), fc.constantFrom(-1, 1e300, -1e300, "__proto__", "", null));
  const retyped = fc.tuple(fc.nat(events.length - 1), fc.nat(), odd).map(([index, pick, value]) => {
    const keys = Object.keys(events[index]);
    return encode(events.with(index, { ...events[index], [keys[pick % keys.length]]: value }));
  });
  const outcomes = new Set();

  fc.assert(
    fc.property(fc.oneof(spliced, shuffled, retyped, retyped), (content) => {
      truncateSync(path);
      appendFileSync(path, content);
      try {
        sessionStatus(new SessionView(folder, readSession(folder)));
        outcomes.add("read");
      } catch (error) {
        if (!(error instanceof OmaError)) throw error;
        expect(error.message).toContain(path);
        outcomes.add("refused");
      }
    }),
    SEEDED,
  );

  expect(outcomes).toEqual(new Set(["read", "refused"]));
});

test("the line reader gives each line once, however the file grows, and skips only those that are too long", () => {
  const path = new Sandbox().path("lines");
  const LIMIT = 300 * 1024;
  const short = fc.string({ unit: "grapheme" });
  const long = fc.integer({ min: -3, max: 3 }).chain((nudge) => fc.constantFrom(256 * 1024 + nudge, LIMIT + nudge));
  const line = fc.oneof({ arbitrary: short, weight: 20 }, { arbitrary: long.map((n) => "x".repeat(n)), weight: 1 });

  fc.assert(
    fc.property(fc.array(line), fc.array(fc.nat()), (lines, picks) => {
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(""));
      const cuts = [0, ...picks.map((pick) => pick % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
      writeFileSync(path, "");
      const reader = new LineReader({ fd: openSync(path, "r") }, LIMIT);
      const seen = [];
      for (let index = 1; index < cuts.length; index++) {
        appendFileSync(path, bytes.subarray(cuts[index - 1], cuts[index]));
        for (let more = reader.read(); more; more = reader.read()) seen.push(...more);
        if (cuts[index] % 2 === 0) reader.forgetUnfinished();
      }
      closeSync(reader.file.fd);
      expect(seen).toEqual(lines.filter((text) => text.length <= LIMIT));
    }),
    { ...SEEDED, numRuns: 300 },
  );
});
