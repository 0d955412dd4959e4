import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { Board } from "../../lib/cli/live/board";
import { renderFrame } from "../../lib/cli/live/frame";
import { themeOf } from "../../lib/cli/live/theme";
import { apply, fold } from "../../lib/journal/fold";

const words = fc.string({
  unit: fc.constantFrom("a", " b", "漢", "👩‍💻", "e\u0301", "한"),
  maxLength: 60,
  size: "max",
});
const row = fc.record({
  group: fc.constantFrom("running", "pending", "completed", "unfinished"),
  id: words,
  step: words,
  attempt: fc.constantFrom("", "try 1", "try 10/11"),
  time: fc.constantFrom("", "0.4s", "12m 05s"),
  tokens: fc.constantFrom("", "123.4k tok"),
  activity: words,
});

function sceneOf(rows, rest = {}) {
  return {
    sessionId: "s",
    now: 450_000,
    startedAt: 0,
    deadline: 1_800_000,
    usage: { tokens: 0, costUsd: 0 },
    counts: new Map([["running", rows.length]]),
    taskCount: rows.length,
    rows: (count) => rows.slice(0, count),
    ...rest,
  };
}

test("a frame fits any window, and a stop is the last thing that it gives up", () => {
  const size = fc.record({ columns: fc.integer({ min: 1, max: 160 }), rows: fc.nat(12) });
  const rest = fc.record({
    sessionId: words,
    deadline: fc.constantFrom(0, 1_800_000, 3e11, Infinity),
    stopping: fc.constantFrom(undefined, ["stopping for a long reason", "s"]),
  });
  const env = fc.constantFrom({}, { LANG: "C.UTF-8" });
  const property = fc.property(fc.array(row), rest, size, env, (rows, rest, size, env) => {
    const lines = renderFrame(sceneOf(rows, rest), size, themeOf(env));
    expect(lines.length).toBe(Math.min(size.rows, rows.length + 2 + (rest.stopping ? 1 : 0)));
    for (const line of lines) expect(stringWidth(line)).toBeLessThanOrEqual(size.columns);
    if (rest.stopping && size.rows > 0) expect(stripVTControlCharacters(lines.at(-1))).toMatch(/^s/);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("wide characters keep the columns in line, and a locale without UTF-8 gets ASCII marks", () => {
  const cells = { group: "completed", step: "completed", attempt: "", time: "1.0s", tokens: "", activity: "" };
  const scene = sceneOf(["文書", "docs"].map((id) => ({ ...cells, id })));
  expect(renderFrame(scene, { columns: 36, rows: 9 }, themeOf({ NO_COLOR: "1" }))).toEqual([
    "s  ###############----  22m 30s left",
    "+ 文書  completed     1.0s",
    "+ docs  completed     1.0s",
    "2 running",
  ]);
});

test("after the first frame, the board looks only at tasks that have changed", () => {
  const specs = Array.from({ length: 10_000 }, (_, index) => ({ id: `t${index}`, workspace: "." }));
  const state = fold([{ type: "tasks", at: 0, settings: {}, specs }]);
  let looks = 0;
  const stateOf = (task) => {
    looks++;
    return task.finish?.outcome ?? "pending";
  };
  const view = { state, liveOwners: () => [], stateOf };
  const board = new Board(() => true);
  board.update(view);

  const event = { type: "finish", at: 1, task: "t9000", outcome: "failed" };
  apply(state, event);
  board.hear(event, state);
  looks = 0;
  board.update(view);
  expect(looks).toBe(1);
  expect(board.pick(3).map(({ id }) => id)).toEqual(["t0", "t1", "t9000"]);
  expect(Object.fromEntries(board.counts)).toEqual({ pending: 9999, failed: 1 });
});
