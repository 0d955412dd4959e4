// These wait for the CLIs' own retries, so they have a file, and thus a worker, of their own.
import { expect, test } from "vitest";
import { anthropicError, googleError, openaiError } from "./support/error-replies";
import { expectExit, refusedBy } from "./support/project";

test.each([
  ["claude", "529", () => anthropicError(529, "overloaded_error", "Overloaded", { "x-should-retry": "true" })],
  ["claude", "500", () => anthropicError(500, "api_error", "Internal server error")],
  ["codex", "lack of capacity", () => openaiError(503, { code: "server_is_overloaded", message: "overloaded" })],
  ["codex", "500", () => openaiError(500, { message: "The server had an error" })],
  ["gemini", "503", () => googleError(503, "UNAVAILABLE", "The model is overloaded. Please try again later.")],
])("%s's %s falls back, without waiting for all of the CLI's retries", async (vendor, name, reply) => {
  const project = await refusedBy(vendor, reply, { subscription: name === "529" });

  const result = await project.runAgent(vendor, "--fallback-vendors", "spare", "--timeout-seconds", "150");

  expectExit(result, 0);
  expect(result.stderr).toContain("this usually passes");
  expect(await project.task()).toMatchObject({ state: "completed", vendor: "spare" });
});
