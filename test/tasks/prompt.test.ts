import { expect, test } from "vitest";
import { readPrompt } from "../../lib/tasks/input/prompt";
import { Sandbox } from "../support/sandbox";

test("a file is read from the first folder that has it, without its BOM", () => {
  const box = new Sandbox();
  box.write("second/my task.md", "\ufeffDo it");
  expect(readPrompt("my task.md", [box.dir, box.path("second")])).toBe("Do it");
});

test.each(["task.md", "prompts/task", "./my task.md", "prompts/my task.md", "~/task.txt", "prompts\\task.md"])(
  "the mistyped path %s is not sent as the prompt",
  (given) => {
    expect(() => readPrompt(given, [new Sandbox().dir])).toThrow(`no such prompt file: ${given}`);
  },
);

test.each([
  "Update README.md",
  "src/a.ts must match README.md",
  "/review",
  "/review README.md",
  "https://example.com/a.md",
  "Read this:\nnotes.md",
  ".agents",
  "x".repeat(300),
])("%j is text", (given) => {
  expect(readPrompt(given, [new Sandbox().dir])).toBe(given);
});
