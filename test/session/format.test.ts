import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FIXTURES, Sandbox } from "../support/sandbox";

/** As a release wrote it, with every type of record. Never regenerate it: later releases must go on reading it. */
const FORMAT_1 = readFileSync(`${FIXTURES}/format-1/journal.jsonl`, "utf8");

function withJournal(text) {
  const box = new Sandbox();
  box.write(".agents/state/executions/v1/journal.jsonl", text);
  return box;
}

test.each([
  ["as it was written", FORMAT_1],
  ["after an editor gave it a BOM, CRLF and blank lines", `\ufeff${FORMAT_1.replaceAll("\n", "\r\n\r\n")}`],
])("a journal of format 1 opens whole, %s", async (_name, text) => {
  expect(await withJournal(text).status("v1")).toMatchObject({
    deadline: "2027-01-02T09:24:19.242Z",
    deadlineSource: "--timeout-seconds",
    stopReason: "cancelled",
    spawns: 3,
    usage: { tokens: 200, costUsd: 0.5 },
    tasks: [
      { id: "api", state: "completed", attempts: 2, vendor: "claude", worktree: { branch: "oma/v1/api" } },
      { id: "lint", state: "failed", attempts: 2, exitCode: 3, leftovers: [{ command: "sleep 600" }, {}] },
      { id: "manual", state: "cancelled", reason: "the task was cancelled" },
      { id: "extra", state: "quota", attempts: 0 },
    ],
  });
});

test.each([
  ["a newer format", FORMAT_1.replace('"version":1', '"version":99'), "written by a newer oma (format 99)"],
  [
    "a damaged line",
    FORMAT_1.replace('{"type":"quota"', "{quota"),
    "journal.jsonl:2: the journal is damaged: not JSON",
  ],
  ["a bad field", FORMAT_1.replace(/"time":\d+/, '"time":"soon"'), 'bad "deadline.time" in a session record'],
])("%s is refused, and gives no fresh budget", async (_name, text, message) => {
  const box = withJournal(text);
  const result = await box.oma(["run", "--session-id", "v1", "--timeout", "1h", "touch", "ran"]);
  expect(result).toMatchObject({ code: 125, stderr: expect.stringContaining(message) });
  expect(box.has("ran")).toBe(false);
  expect(box.read(".agents/state/executions/v1/journal.jsonl")).toBe(text);
});
