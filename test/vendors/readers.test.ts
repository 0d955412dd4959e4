import { describe, expect, test } from "vitest";
import { captured, last, ofType, read, VENDORS, vendor } from "./support";

describe.each(VENDORS)("%s", (name) => {
  test("a run gives its conversation, tool call, output and answer", () => {
    const events = read(name, captured(name));
    expect(ofType(events, "conversation")).toHaveLength(1);
    const conversation = last(events, "conversation").id;
    const request = { prompt: "", permissions: "full", conversation, env: {}, cwd: __dirname, folder: __dirname };
    expect(vendor(name).launch(request).argv.join(" ")).toContain(conversation);
    expect(ofType(events, "tool")).toEqual([{ type: "tool", text: expect.stringContaining("echo hello") }]);
    expect(last(events, "tool-output").text.trim()).toBe("hello");
    expect(last(events, "text").text).toBe("MOCK_FINAL_ANSWER");
    expect(last(events, "answer").text).toBe("MOCK_FINAL_ANSWER");
    expect(ofType(events, "denied")).toEqual([]);
    expect(ofType(events, "end")).toEqual([{ type: "end" }]);
  });

  test("a 401 is an auth failure, and no answer", () => {
    const events = read(name, captured(`${name}-auth-error`));
    expect(ofType(events, "end").map(({ failure }) => failure.kind)).toContain("auth");
    expect(last(events, "end").failure).toEqual({ kind: "auth", message: expect.stringContaining("mock auth") });
    expect(ofType(events, "answer")).toEqual([]);
  });

  test("what the model or a tool says is never taken for an error", () => {
    const alarm = "[API Error: 401 Unauthorized] status 429, rate limit. The user rejected permission";
    const lines = captured(name).map((line) => line.replaceAll(/MOCK_FINAL_ANSWER|hello/g, alarm));
    const events = read(name, lines);
    expect(last(events, "answer").text).toBe(alarm);
    expect(events.filter(({ type, failure }) => failure || type === "struggling" || type === "denied")).toEqual([]);
  });
});

test.each([
  ["claude", "Bash"],
  ["codex", "files.create"],
  ["gemini", "run_shell_command"],
  ["qwen", "run_shell_command"],
  ["opencode", "bash"],
])("%s reports a denied %s", (name, tool) => {
  expect(ofType(read(name, captured(`${name}-denied`)), "denied")).toEqual([{ type: "denied", tool }]);
});

describe.each(["claude", "codex"])("%s retrying a 401", (name) => {
  const retries = captured(`${name}-auth-error`).filter((line) => /api_retry|Reconnecting/.test(line));
  const reply = captured(name).find((line) => line.includes("MOCK_FINAL_ANSWER"));

  test("is given up on at the third refusal", () => {
    expect(ofType(read(name, retries.slice(0, 2)), "hopeless")).toEqual([]);
    expect(last(read(name, retries.slice(0, 3)), "hopeless").failure.kind).toBe("auth");
  });

  test("starts the count again after a reply", () => {
    expect(ofType(read(name, [...retries.slice(0, 2), reply, ...retries.slice(0, 2)]), "hopeless")).toEqual([]);
  });
});

describe("claude", () => {
  test("struggles under a run of 429s, and is left to retry", () => {
    const events = read("claude", captured("claude-rate-limit"));
    expect(last(events, "struggling").failure.kind).toBe("rate-limit");
    expect(ofType(events, "end")).toEqual([]);
  });

  test("fails with auth when nobody is signed in", () => {
    expect(last(read("claude", captured("claude-signed-out")), "end").failure.kind).toBe("auth");
  });

  test("an interrupted run fails, and a terminated one has no end", () => {
    expect(last(read("claude", captured("claude-sigint")), "end").failure.kind).toBe("other");
    expect(ofType(read("claude", captured("claude-sigterm")), "end")).toEqual([]);
  });

  test("a subagent's words are not the answer", () => {
    const said = {
      type: "assistant",
      parent_tool_use_id: "t",
      message: { content: [{ type: "text", text: "aside" }] },
    };
    expect(read("claude", [said])).toEqual([{ type: "text", text: "aside" }]);
  });
});

describe("codex", () => {
  test("a 429 is a rate limit", () => {
    expect(last(read("codex", captured("codex-rate-limit")), "end").failure.kind).toBe("rate-limit");
  });

  test("warnings do not end the run", () => {
    const warning = { type: "error", message: "Reconnecting... 1/5 (stream disconnected)" };
    const events = read("codex", [warning, warning, warning, ...captured("codex")]);
    expect(ofType(events, "notice")).toHaveLength(3);
    expect(ofType(events, "end")).toEqual([{ type: "end" }]);
  });
});

describe("gemini", () => {
  const piece = (content) => ({ type: "message", role: "assistant", content, delta: true });

  test("the answer is the pieces after the last tool call, joined", () => {
    const call = { type: "tool_use", tool_name: "glob" };
    const events = read("gemini", [
      piece("First"),
      call,
      piece("Do"),
      piece("ne."),
      { type: "result", status: "success" },
    ]);
    expect(ofType(events, "text").map(({ text }) => text)).toEqual(["First", "Done."]);
    expect(last(events, "answer").text).toBe("Done.");
  });

  test("a reply that never ends is passed on, not kept", () => {
    const events = read("gemini", Array(100).fill(piece("x".repeat(100_000))));
    const lengths = ofType(events, "text").map(({ text }) => text.length);
    expect(lengths.length).toBeGreaterThan(5);
    expect(Math.max(...lengths)).toBeLessThan(2_000_000);
  });

  test.each([
    ["Attempt 2 failed with status 429. Retrying with backoff...", []],
    ["Attempt 3 failed with status 429. Retrying with backoff...", ["rate-limit"]],
    ["Attempt 3 failed with 429 error (no Retry-After header). Retrying with backoff...", ["rate-limit"]],
    ["Attempt 3 failed with status 503. Retrying with backoff...", []],
    ["Attempt 4 failed with status 503. Retrying with backoff...", ["outage"]],
    ["Error executing tool web_fetch: Attempt 3 failed with status 429", []],
  ])("stderr: %s", (line, kinds) => {
    expect(vendor("gemini").readStderr(line)).toMatchObject(
      kinds.map((kind) => ({ type: "struggling", failure: { kind } })),
    );
  });

  test("exit code 41 means that nobody is signed in", () => {
    const stderr =
      "A warning\nWhen using Gemini API, you must specify the GEMINI_API_KEY environment variable.\nRetry!\n";
    expect(vendor("gemini").explainExit(41, stderr)).toEqual({ kind: "auth", message: stderr.split("\n")[1] });
    expect(vendor("gemini").explainExit(1, stderr)).toBeUndefined();
  });
});

test("qwen struggles when it announces a wait for a rate limit", () => {
  const { readStderr } = vendor("qwen");
  expect(readStderr("Retrying in 60s (attempt 1/10): [API Error: 429 mock rate_limit_error]")).toMatchObject([
    { type: "struggling" },
  ]);
  expect(readStderr("Retrying in 2s (attempt 1/10): [API Error: 503 unavailable]")).toEqual([]);
});

test("opencode is left to recover from a full context", () => {
  const error = { name: "ContextOverflowError", data: { message: "too long" } };
  expect(read("opencode", [{ type: "error", error }])).toEqual([{ type: "notice", text: "too long" }]);
});

const claudeResult = (fields) => ({ type: "result", subtype: "success", is_error: false, result: "done", ...fields });
const geminiSuccess = { type: "result", status: "success" };

test.each([
  ["claude", "a stop by a hook", [claudeResult({ terminal_reason: "hook_stopped" })]],
  ["claude", "an ending of a later version", [claudeResult({ terminal_reason: "something_new" })]],
  ["claude", "its turn limit", [claudeResult({ subtype: "error_max_turns" })]],
  ["claude", "a refusal", [claudeResult({ stop_reason: "refusal" })]],
  [
    "gemini",
    "a loop",
    [{ type: "error", severity: "warning", message: "Loop detected, stopping execution" }, geminiSuccess],
  ],
  ["gemini", "an unknown status", [{ type: "result", status: "cancelled" }]],
  [
    "qwen",
    "an API error",
    [{ type: "assistant", message: { content: [{ text: "[API Error: 500]" }] } }, claudeResult()],
  ],
  ["opencode", "a reply that was cut off", [{ type: "step_finish", part: { reason: "length" } }]],
])("%s does not pass off %s as success", (name, _ending, lines) => {
  expect(last(read(name, lines), "end").failure).toBeDefined();
});

test("gemini succeeds after an error from which it has gone on", () => {
  const lines = [{ type: "error", severity: "error", message: "Oops" }, { type: "tool_use" }, geminiSuccess];
  expect(last(read("gemini", lines), "end")).toEqual({ type: "end" });
});

test.each([
  [{ command: "npm run dev", run_in_background: true }, true],
  [{ command: "node app.js", description: "Start the app", run_in_background: true }, true],
  [{ command: "npm run dev" }, true],
  [{ command: "./serve-once.sh" }, false],
  [{ command: "npm run dev & sleep 5; npm test", run_in_background: true }, false],
  [{ command: "npx jest --watch 2>&1", run_in_background: true }, true],
  [{ command: "./export.sh", description: "Start the export", run_in_background: true }, false],
  [{ command: "npm test -- server", run_in_background: true }, false],
  [{ command: "./train.sh", run_in_background: true }, false],
])("claude's background call %j never ends: %s", (input, isEndless) => {
  const call = { type: "assistant", message: { content: [{ type: "tool_use", name: "Bash", input }] } };
  const tasks = [{ task_type: "local_bash", description: input.description ?? input.command }];
  const events = read("claude", [call, { type: "system", subtype: "background_tasks_changed", tasks }]);
  expect(last(events, "background").jobs).toMatchObject([{ isEndless }]);
});
