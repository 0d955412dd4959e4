import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { NO_USAGE } from "../../lib/journal/usage";
import { captured, feed, last, RUN_TOKENS, read, tokenCounts, VENDORS, vendor } from "./support";

const charged = (tokens) => ({ tokens, costUsd: 0 });

test.each(VENDORS)("%s counts uncached input plus output", (name) => {
  expect(tokenCounts(read(name, captured(name))).at(-1)).toBe(RUN_TOKENS);
});

test.each(["claude", "codex", "qwen"])("%s does not count a resumed conversation's first run again", (name) => {
  expect(tokenCounts(read(name, captured(`${name}-resume`), charged(RUN_TOKENS))).at(-1)).toBe(RUN_TOKENS);
});

test.each(["codex", "qwen"])("%s makes up for what a killed run did not report", (name) => {
  expect(tokenCounts(read(name, captured(`${name}-resume`), charged(110))).at(-1)).toBe(2 * RUN_TOKENS - 110);
});

test.each([
  ["claude", "claude-denied", [91, 110, 381, 387, 387]],
  ["qwen", "qwen", [110, 387]],
  ["opencode", "opencode", [110, 387]],
])("%s reports each reply as it comes", (name, capture, counts) => {
  expect(tokenCounts(read(name, captured(capture)))).toEqual(counts);
});

describe("claude", () => {
  test("a resumed run costs only its own share", () => {
    expect(last(read("claude", captured("claude-resume")), "usage").usage.costUsd).toBe(0.001988);
  });

  test("a second result, after a background task, adds to the first", () => {
    const { usage } = last(read("claude", [...captured("claude"), captured("claude-resume").at(-1)]), "usage");
    expect(usage).toEqual({ tokens: 2 * RUN_TOKENS, costUsd: 2 * 0.001988 });
  });

  test("counts each reply once, however its events repeat and interleave with subagents'", () => {
    const replies = fc.array(fc.record({ input_tokens: fc.nat(1e6), output_tokens: fc.nat(1e4) }), { minLength: 1 });
    const property = fc.property(replies, fc.array(fc.nat(), { minLength: 1 }), (usages, picks) => {
      const order = picks.map((pick) => pick % usages.length);
      const lines = order.map((index) => ({ type: "assistant", message: { id: `m${index}`, usage: usages[index] } }));
      const seen = [...new Set(order)].map((index) => usages[index]);
      const expected = seen.reduce((sum, usage) => sum + usage.input_tokens + usage.output_tokens, 0);
      expect(tokenCounts(read("claude", lines)).at(-1) ?? 0).toBe(expected);
    });
    fc.assert(property, { seed: 1 });
  });
});

test("opencode adds up cost, cache writes and reasoning", () => {
  const tokens = { input: 1, output: 2, reasoning: 4, cache: { write: 8, read: 1000 } };
  const step = { type: "step_finish", part: { tokens, cost: 0.25 } };
  expect(last(read("opencode", [step, step]), "usage").usage).toEqual({ tokens: 30, costUsd: 0.5 });
});

describe.each([
  {
    name: "codex",
    capture: "codex-rollout",
    id: "01a2d561-7db2-7ab0-8933-dfb737cae7d6",
    // The thread began on 2 January in UTC, and so on the 1st far enough west.
    file: ".codex/sessions/2027/01/01/rollout-2027-01-01T23-51-05-01a2d561-7db2-7ab0-8933-dfb737cae7d6.jsonl",
    movedHome: (home) => ({ CODEX_HOME: join(home, ".codex") }),
  },
  {
    name: "gemini",
    capture: "gemini-chat",
    id: "156717eb-efdc-4f33-a034-3b96426b523d",
    file: ".gemini/tmp/project/chats/session-2027-01-02T07-51-156717eb.jsonl",
    movedHome: (home) => ({ GEMINI_CLI_HOME: home }),
  },
])("$name's transcript", ({ name, capture, id, file, movedHome }) => {
  const { transcript } = vendor(name);

  test("shows each reply, without what earlier runs were charged", () => {
    const counts = (earlier) => tokenCounts(feed(transcript.createReader(earlier), captured(capture)));
    expect(counts(NO_USAGE)).toEqual([110, 387, 497, 774]);
    expect(counts(charged(RUN_TOKENS))).toEqual([0, 0, 110, 387]);
  });

  test("is found once it exists", () => {
    const home = mkdtempSync(join(tmpdir(), "oma-transcript-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const path = join(home, file);
    expect(transcript.find(id, { HOME: home })).toBeUndefined();
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
    expect(transcript.find(id, { HOME: home })).toBe(path);
    expect(transcript.find(id, { HOME: join(home, "other"), ...movedHome(home) })).toBe(path);
    expect(transcript.find("not an id", { HOME: home })).toBeUndefined();
  });
});
