import { expect, test } from "vitest";
import { kindOfError } from "../../lib/vendors/failures";

test.each([
  ["unexpected status 401 Unauthorized: bad key, url: http://127.0.0.1:429/v1", "auth"],
  ["[API Error: 403 Forbidden]", "auth"],
  ['{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}', "auth"],
  ["Missing environment variable: `OPENAI_API_KEY`.", "auth"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "rate-limit"],
  ["You've hit your usage limit. Try again later.", "rate-limit"],
  ["[API Error: You have exhausted your daily quota on this model.]", "rate-limit"],
  ["unexpected status 500, url: http://127.0.0.1:401/v1, request id: 429", "other"],
  ["the prompt has 401 tokens too many", "other"],
  ["", "other"],
])("%j is %s", (message, kind) => {
  expect(kindOfError(message)).toBe(kind);
});
