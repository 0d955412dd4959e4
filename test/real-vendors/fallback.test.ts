import { expect, test } from "vitest";
import { VENDORS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { expectExit, Project } from "./support/project";

const otherThan = (vendor) => (vendor === "claude" ? "codex" : "claude");

async function expectFallback(vendor, status) {
  const project = new Project();
  const fallback = otherThan(vendor);
  const failing = await project.connect(vendor, { status });
  const { requests } = await project.connect(fallback);

  const result = await project.runAgent(vendor, "--retries", "3", "--fallback-vendors", fallback);

  expectExit(result, 0);
  expect(result.stdout.trim()).toBe(FINAL_ANSWER);
  expect(failing.requests).not.toEqual([]);
  expect(requests[0]).toContain("THE_TASK");
  expect(await project.task()).toMatchObject({ state: "completed", vendor: fallback, attempts: 2 });
  expect(project.processes()).toEqual([]);
}

test.each(["claude", "codex"])("%s is not retried after a 401", async (vendor) => {
  const project = new Project();
  await project.connect(vendor, { status: 401 });

  const result = await project.runAgent(vendor, "--retries", "3");

  expect(result.code).not.toBe(0);
  expect(await project.task()).toMatchObject({
    state: "failed",
    attempts: 1,
    reason: expect.stringMatching(/authentication/),
  });
});

test.each(VENDORS)("%s falls back after a 401, without a retry", (vendor) => expectFallback(vendor, 401));

test.each(VENDORS)("%s falls back after a 429", (vendor) => expectFallback(vendor, 429));

test("claude rides out a rate limit when there is no fallback", async () => {
  const project = new Project();
  const model = await project.connect("claude", { status: 429 });
  const oma = project.startAgent("claude");
  await expect.poll(() => model.requests.length).toBeGreaterThan(3);

  model.status = undefined;

  expectExit(await oma.done, 0);
  expect(await project.task()).toMatchObject({ state: "completed", attempts: 1 });
});
