import { expect, test } from "vitest";
import { failureOf } from "../../lib/vendors/failures";
import { resetTimeIn } from "../../lib/vendors/reset-times";

test.each([
  ["unexpected status 401 Unauthorized: bad key, url: http://127.0.0.1:429/v1", "auth"],
  ["[API Error: 403 Forbidden]", "auth"],
  ['{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}', "auth"],
  ["Missing environment variable: `OPENAI_API_KEY`.", "auth"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "rate-limit"],
  ["You've hit your usage limit. Try again later.", "usage-limit"],
  ["[API Error: You have exhausted your daily quota on this model.]", "usage-limit"],
  ["You've hit your session limit · resets 9pm (UTC)", "usage-limit"],
  ["Your workspace is out of credits.", "account"],
  ["To use Codex with your ChatGPT plan, upgrade to Plus", "account"],
  ["Quota exceeded. Check your plan and billing details.", "account"],
  ["Selected model is at capacity. Please try a different model.", "outage"],
  ["We’re currently experiencing high demand, which may cause temporary errors.", "outage"],
  ["Codex ran out of room in the model's context window.", "context"],
  ["unexpected status 500, url: http://127.0.0.1:401/v1, request id: 429", "outage"],
  ["the prompt has 401 tokens too many", "other"],
  ["", "other"],
])("%j is %s", (message, kind) => {
  expect(failureOf(message).kind).toBe(kind);
});

const NOW = new Date(2027, 0, 2, 16, 0).getTime();

test.each([
  ["Your quota will reset after 2h3m4s.", NOW + 7_384_000],
  ["Please retry in 500ms.", NOW + 500],
  ["or try again in 1 day 2 hours 5 minutes.", NOW + 93_900_000],
  ["You will regain access on 2027-02-01 at 00:00 UTC.", Date.UTC(2027, 1, 1)],
  ["or try again at 6:36 PM.", new Date(2027, 0, 2, 18, 36).getTime()],
  ["or try again at Jan 5th, 2027 9:05 AM.", new Date(2027, 0, 5, 9, 5).getTime()],
  ["Claude AI usage limit reached|1798915004", 1_798_915_004_000],
  ["Try again later.", undefined],
  ["It resets in 99999999999 days", undefined],
])("the reset time in %j", (message, time) => {
  expect(resetTimeIn(message, NOW)).toBe(time);
});

test.each([
  ["resets 9pm (UTC)", "2027-01-02T21:00Z"],
  ["resets 12:30am (Asia/Kolkata)", "2027-01-02T19:00Z"],
  ["resets 3pm (Europe/Paris)", "2027-01-03T14:00Z"],
  ["resets 3pm (Nowhere/Known)", ""],
])("a limit that %s is read in that time zone", (message, time) => {
  expect(resetTimeIn(message, Date.parse("2027-01-02T17:24:10Z"))).toBe(Date.parse(time) || undefined);
});
