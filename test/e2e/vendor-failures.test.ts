import { expect, test } from "vitest";
import { Project } from "./project";

const claudeProject = (options) => new Project({ default_cli: "claude" }).withClaude(options);
const apiError = (status) => ({ result: { is_error: true, api_error_status: status, result: `API Error: ${status}` } });
const apiRetries = (status) =>
  `for try in 1 2 3; do echo '{"type":"system","subtype":"api_retry","error_status":${status}}'; done; sleep 600`;
const DENIAL = { result: { permission_denials: [{ tool_name: "Bash" }] } };

test("Claude gets no bypass unless it is asked for, and its final answer is printed", async () => {
  const box = claudeProject({ result: { result: "all fixed" } });

  const { code, stdout } = await box.spawnAgent("true");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "all fixed\n" });
  expect(box.read("call-1.argv")).not.toMatch(/bypass|dangerously|allowedTools/);
});

test("an error whose subtype is success is a failure, even with exit 0, and is retried", async () => {
  const box = claudeProject(apiError(500));

  const { code } = await box.spawnAgent("true", "--retries=1", "--backoff-seconds=0");

  expect(code).toBe(1);
  expect(await box.task()).toMatchObject({
    state: "failed",
    attempts: 2,
    reason: expect.stringMatching(/^claude failed: API Error: 500 .*resume later/),
  });
});

test("a Claude that stays alive after its result is stopped, and has completed", async () => {
  const box = claudeProject();

  const { code } = await box.spawnAgent('cat "$TEST_SANDBOX/claude-result.json"; sleep 600');

  expect(code).toBe(0);
  expect(box.processes()).toEqual([]);
});

test("denied tools end partial, with how to allow them, unless the check passes", async () => {
  const box = claudeProject(DENIAL);

  const { code, stderr } = await box.parallel([
    { id: "unchecked", task: "true" },
    { id: "passes", task: "true", verify: "true" },
    { id: "fails", task: "true", verify: "false" },
  ]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/Bash were denied.*--permissions full/);
  expect(await box.states()).toEqual({ unchecked: "partial", passes: "completed", fails: "partial" });
});

test("an auth error is not retried, and the CLI's own retries are not waited out", async () => {
  const box = claudeProject();

  const { code } = await box.spawnAgent(apiRetries(401), "--retries=3");

  expect(code).toBe(1);
  expect(await box.task()).toMatchObject({ state: "failed", attempts: 1, reason: expect.stringContaining("401") });
});

test.each([
  ["an auth error", apiError(401)],
  ["a rate limit", apiError(429)],
  ["an outage", apiError(529)],
  ["endless rate limits", { script: apiRetries(429) }],
])("--fallback-vendors moves on after %s, without using a retry", async (_, behaviour) => {
  const box = claudeProject(behaviour);

  const { code, stdout, stderr } = await box.spawnAgent("echo served", "--fallback-vendors=shell");

  expect({ code, stdout }).toEqual({ code: 0, stdout: "served\n" });
  expect(stderr).toMatch(/claude failed.*attempt 2: shell/s);
  expect(await box.task()).toMatchObject({ vendor: "shell", attempts: 2 });
});

test("other failures stay with their vendor", async () => {
  const box = claudeProject(apiError(400));

  await box.spawnAgent("true", "--fallback-vendors=shell");

  expect(await box.task()).toMatchObject({ state: "failed", vendor: "claude", attempts: 1 });
});
