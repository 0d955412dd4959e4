// Every way in which an API refuses must end in the right state, with the right advice.
import { expect, test } from "vitest";
import {
  anthropicError,
  claudeLimit,
  codexLimit,
  failedResponse,
  googleError,
  openaiError,
} from "./support/error-replies";
import { expectExit, refusedBy } from "./support/project";

const HOURS_AWAY = 7200;
const DAYS_AWAY = 300_000;
const badRequest = (message) => () => anthropicError(400, "invalid_request_error", message);
const exhausted = (message, details) => () => googleError(429, "RESOURCE_EXHAUSTED", message, details);
const inAMonth = new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 10);

test.each([
  ["claude", "five-hour limit", () => claudeLimit(HOURS_AWAY), HOURS_AWAY],
  ["claude", "weekly limit", () => claudeLimit(DAYS_AWAY, "seven_day"), DAYS_AWAY],
  [
    "claude",
    "API usage limit",
    badRequest(`You have reached your specified API usage limits. You will regain access on ${inAMonth} at 00:00 UTC.`),
    (Date.parse(inAMonth) - Date.now()) / 1000,
  ],
  ["codex", "usage limit", () => codexLimit(HOURS_AWAY), HOURS_AWAY],
  [
    "gemini",
    "exhausted capacity",
    exhausted("You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.", {
      ErrorInfo: { reason: "QUOTA_EXHAUSTED", domain: "cloudcode-pa.googleapis.com" },
      RetryInfo: { retryDelay: "7200s" },
    }),
    HOURS_AWAY,
  ],
  [
    "gemini",
    "daily quota",
    exhausted("You exceeded your current quota, please check your plan and billing details. Please retry in 34.07s.", {
      QuotaFailure: { violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }] },
      RetryInfo: { retryDelay: "34s" },
    }),
    undefined,
  ],
  [
    "qwen",
    "free quota",
    () => openaiError(429, { code: "insufficient_quota", message: "Free allocated quota exceeded." }),
    undefined,
  ],
  [
    "opencode",
    "long retry-after",
    () =>
      openaiError(
        429,
        { type: "usage_limit_reached", message: "The usage limit has been reached" },
        { "retry-after": HOURS_AWAY },
      ),
    HOURS_AWAY,
  ],
])("%s's %s exits 123 with its reset time, and spends no attempt", async (vendor, name, reply, secondsAway) => {
  const project = await refusedBy(vendor, reply, { subscription: !name.startsWith("API") });

  const result = await project.runAgent(vendor, "--retries", "3", "--timeout-seconds", "240");

  expectExit(result, 123);
  expect(result.stderr).toContain("To go on: oma agent resume");
  const task = await project.task();
  expect(task).toMatchObject({ state: "quota", stopReason: "usage-limit", attempts: 0 });
  if (secondsAway === undefined) return expect(task.reason).toContain("no reset time");
  const reset = Date.parse(/resets at (\S+),/.exec(task.reason)[1]);
  expect(Math.abs((reset - Date.now()) / 1000 - secondsAway)).toBeLessThan(600);
});

test.each([
  ["claude", "empty balance", badRequest("Your credit balance is too low to access the Anthropic API.")],
  ["claude", "disabled organization", badRequest("This organization has been disabled.")],
  [
    "codex",
    "lack of credits",
    () => codexLimit(HOURS_AWAY, { plan: "team", reached: "workspace_member_credits_depleted" }),
  ],
  [
    "codex",
    "spend cap",
    () => codexLimit(HOURS_AWAY, { plan: "business", reached: "workspace_owner_usage_limit_reached" }),
  ],
  ["codex", "free plan", () => openaiError(429, { type: "usage_not_included", plan_type: "free" })],
  ["codex", "empty quota", () => failedResponse("insufficient_quota", "You exceeded your current quota.")],
])("%s's %s is neither retried nor waited for", async (vendor, _name, reply) => {
  const project = await refusedBy(vendor, reply);

  expectExit(await project.runAgent(vendor, "--retries", "3"), 1);

  expect(await project.task()).toMatchObject({
    state: "failed",
    attempts: 1,
    reason: expect.stringContaining("billing and plan"),
  });
});

test.each([
  ["claude", "full context", badRequest("prompt is too long: 1213000 tokens > 1000000 maximum"), "split the task"],
  [
    "codex",
    "full context",
    () => failedResponse("context_length_exceeded", "Your input is too long."),
    "split the task",
  ],
  ["claude", "refusal", () => ({ text: "I", stop: "refusal" }), "reword the task"],
  ["claude", "cut-off reply", () => ({ text: "half an ans", stop: "max_tokens" }), "output token maximum"],
  ["gemini", "safety stop", () => ({ text: "", stop: "SAFETY" }), "reword the task"],
])("%s's %s is a failure of the task, so there is no fallback", async (vendor, _name, reply, advice) => {
  const project = await refusedBy(vendor, reply);

  expectExit(await project.runAgent(vendor, "--fallback-vendors", "spare"), 1);

  expect(await project.task()).toMatchObject({ state: "failed", vendor, reason: expect.stringContaining(advice) });
});
