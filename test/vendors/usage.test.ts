import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { captured, metered, RUN_TOKENS, read, readTranscript, usageOf, VENDORS } from "./support";

const RUN = { tokens: RUN_TOKENS, cachedTokens: 40 };
const CLAUDE_RUN = { ...RUN, costUsd: 0.001988 };
const reply = (id, usage, model = "claude-haiku-4-5") => ({ type: "assistant", message: { id, model, usage } });

test.each(VENDORS)("%s counts uncached input plus output, and cache reads apart", async (name) => {
  expect(await usageOf(name, read(name, captured(name)))).toMatchObject(RUN);
});

test.each(["claude", "codex", "qwen"])("%s does not count a resumed conversation's first run again", async (name) => {
  expect(await usageOf(name, read(name, captured(`${name}-resume`)), { earlier: CLAUDE_RUN })).toMatchObject(RUN);
});

test.each([
  ["codex", "codex-rollout"],
  ["gemini", "gemini-chat"],
])("%s's transcript gives each reply once, and leaves out earlier runs", async (name, capture) => {
  const lines = captured(capture);
  const replies = lines.map((line) => JSON.parse(line)).filter(({ tokens, payload }) => tokens ?? payload?.usage);
  const tokensSince = async (since) => (await usageOf(name, readTranscript(name, lines, since))).tokens;
  expect(await tokensSince(0)).toBe(2 * RUN_TOKENS);
  expect(await tokensSince(Date.parse(replies.at(-1).timestamp))).toBe(277);
});

describe("claude", () => {
  const withoutNewFields = (line) => ({ ...JSON.parse(line), model_usage_since_last_result: undefined });

  test("has its own figure once a run has ended, and an estimate until then", async () => {
    const lines = captured("claude-denied");
    const costUsd = JSON.parse(lines.at(-1)).total_cost_usd;
    const billed = { ...RUN, costUsd: expect.closeTo(costUsd, 9) };
    expect(await usageOf("claude", read("claude", lines))).toEqual(billed);
    expect(await usageOf("claude", read("claude", lines.slice(0, -1)))).toEqual({
      ...billed,
      estimatedUsd: billed.costUsd,
    });
  });

  test("a second result, after a background task, adds to the first", async () => {
    const events = read("claude", [...captured("claude"), captured("claude-resume").at(-1)]);
    expect(await usageOf("claude", events)).toMatchObject({ tokens: 2 * RUN_TOKENS, costUsd: 2 * CLAUDE_RUN.costUsd });
  });

  test("an older version's later result has fewer tokens, and the cost of the whole run", async () => {
    const result = (input_tokens, total_cost_usd) => ({ type: "result", usage: { input_tokens }, total_cost_usd });
    expect(await usageOf("claude", read("claude", [result(900, 1), result(10, 1.5)]))).toMatchObject({ costUsd: 1.5 });
  });

  test("a reply after the last result is estimated on top of it", async () => {
    const lines = captured("claude-denied");
    const billed = JSON.parse(lines.at(-1)).total_cost_usd;
    const events = read("claude", [...lines, reply("late", { input_tokens: 1e6 })]);
    expect(await usageOf("claude", events)).toMatchObject({ costUsd: expect.closeTo(1 + billed, 9), estimatedUsd: 1 });
  });

  test.each([
    ["includes earlier runs", "claude-resume"],
    ["starts afresh", "claude"],
  ])("an older version whose total %s is charged for this run", async (_, capture) => {
    const events = read("claude", captured(capture).map(withoutNewFields));
    expect(await usageOf("claude", events, { earlier: CLAUDE_RUN })).toEqual(CLAUDE_RUN);
  });

  test("counts each reply once, however its events repeat and interleave with subagents'", async () => {
    const replies = fc.array(fc.record({ input_tokens: fc.nat(1e6), output_tokens: fc.nat(1e4) }), { minLength: 1 });
    const property = fc.asyncProperty(replies, fc.array(fc.nat(), { minLength: 1 }), async (usages, picks) => {
      const order = picks.map((pick) => pick % usages.length);
      const events = read(
        "claude",
        order.map((index) => reply(`m${index}`, usages[index])),
      );
      const seen = [...new Set(order)].map((index) => usages[index]);
      const sum = (inputRate, outputRate) =>
        seen.reduce((total, usage) => total + usage.input_tokens * inputRate + usage.output_tokens * outputRate, 0);
      expect(await usageOf("claude", events)).toMatchObject({
        tokens: sum(1, 1),
        costUsd: expect.closeTo(sum(1, 5) / 1e6, 7),
      });
    });
    await fc.assert(property, { seed: 1 });
  });
});

test("a resumed Codex is not charged its thread's total again, however much its subagents had used", async () => {
  const replies = readTranscript("codex", captured("codex-rollout")).filter(({ type }) => type === "reply");
  const events = [...replies.slice(2), ...read("codex", captured("codex-resume"))];
  expect(await usageOf("codex", events, { earlier: { tokens: 1e6, costUsd: 0 } })).toMatchObject(RUN);
});

test("a stopped Claude Code's own figure is taken from its transcript, less what earlier runs had cost", async () => {
  const costState = (inputTokens, costUSD) => ({ type: "cost-state", modelUsage: { m: { inputTokens, costUSD } } });
  const at = (day) => ({ ...reply(`on-${day}`, { input_tokens: 100 }), timestamp: `2027-01-0${day}` });
  const events = readTranscript(
    "claude",
    [at(1), costState(100, 2), at(3), costState(250, 5)],
    Date.parse("2027-01-02"),
  );
  expect(await usageOf("claude", events, { earlier: { tokens: 9000, costUsd: 9 } })).toEqual({
    tokens: 150,
    costUsd: 3,
  });
});

test("an older Codex's rollout has only running counts, which it repeats", async () => {
  const count = (total, last) => ({
    type: "event_msg",
    payload: {
      type: "token_count",
      info: { total_token_usage: { input_tokens: total }, last_token_usage: { input_tokens: last } },
    },
  });
  const lines = [
    { type: "turn_context", payload: { model: "gpt-5.5" } },
    count(1000, 1000),
    count(1000, 1000),
    count(3000, 2000),
  ];
  expect(await usageOf("codex", readTranscript("codex", lines))).toMatchObject({ tokens: 3000, costUsd: 0.015 });
});

test("an older Gemini CLI's chat is one document", async () => {
  const messages = [
    { id: "a", type: "gemini", model: "gemini-2.5-pro", tokens: { input: 1000, output: 10, thoughts: 90 } },
  ];
  const events = readTranscript("gemini", [JSON.stringify({ messages }, null, 2)]);
  expect(await usageOf("gemini", events)).toMatchObject({ tokens: 1100, costUsd: 0.00225 });
});

test("opencode adds up its own cost, cache writes and reasoning", async () => {
  const tokens = { input: 1, output: 2, reasoning: 4, cache: { write: 8, read: 1000 } };
  const step = { type: "step_finish", part: { tokens, cost: 0.25 } };
  expect(await usageOf("opencode", read("opencode", [step, step]))).toEqual({
    tokens: 30,
    cachedTokens: 2000,
    costUsd: 0.5,
  });
});

describe("prices", () => {
  const counts = { input: 100_000, cacheRead: 0, cacheWrite: 0, longCacheWrite: 0, output: 0 };
  const replyBy = (model, charge = {}) => [{ type: "reply", id: "r", charge: { model, counts, ...charge } }];
  const price = { input: 7, output: 0 };

  test.each(["gpt-5.5", "GPT-5.5", "openai/gpt-5.5"])("the config's %s outranks the library", async (key) => {
    const usage = await usageOf("codex", replyBy("gpt-5.5"), { prices: { [key]: price } });
    expect(usage).toMatchObject({ costUsd: 0.7, estimatedUsd: 0.7 });
  });

  test.each([
    ["claude-haiku-4-5", 9],
    ["gateways-own", 0.7],
  ])("Claude Code's figure for %s outranks the config only if it is no guess", async (model, costUsd) => {
    const events = read("claude", [{ type: "result", modelUsage: { [model]: { inputTokens: 100_000, costUSD: 9 } } }]);
    expect(await usageOf("claude", events, { prices: { [model]: price } })).toMatchObject({ costUsd });
  });

  test("a class that the config leaves out costs what input does", async () => {
    const events = replyBy("own", { counts: { ...counts, cacheRead: 100_000, longCacheWrite: 100_000 } });
    expect((await usageOf("codex", events, { prices: { own: price } })).costUsd).toBe(2.1);
  });

  test("a long request is priced at the higher tier, and a sum of requests is not", async () => {
    const charge = { model: "gemini-2.5-pro", counts: { ...counts, input: 400_000 } };
    expect((await usageOf("gemini", [{ type: "reply", id: "r", charge }])).costUsd).toBe(1);
    expect((await usageOf("gemini", [{ type: "total", covers: "run", charges: [charge] }])).costUsd).toBe(0.5);
  });

  test("a model that is named only after its charges is not taken for an unknown one", async () => {
    const total = { type: "total", covers: "conversation", charges: [{ counts }] };
    const meter = await metered("codex", [total, ...replyBy(undefined), ...replyBy("gpt-5.5")]);
    expect([meter.unpricedModels, meter.usage.costUsd]).toEqual([[], 0.5]);
  });

  test("an unknown model is reported, except for Claude Code, whose own figure follows", async () => {
    expect((await metered("codex", replyBy("gpt-99"))).unpricedModels).toEqual(["gpt-99"]);
    const claude = await metered("claude", replyBy("claude-sonnet-99"));
    expect(claude.unpricedModels).toEqual([]);
    expect(claude.usage.estimatedUsd).toBeGreaterThan(0);
  });
});
