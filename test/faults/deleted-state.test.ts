import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { startStubborn } from "./support";

test("a command whose session's folder is deleted stops with an error, and writes nothing back", async () => {
  const box = new Sandbox();
  const run = await startStubborn(box);
  const folder = dirname(box.journalPath("s"));

  rmSync(folder, { recursive: true });

  expect(await run.done).toMatchObject({ code: 125, stderr: expect.stringContaining("was deleted or moved") });
  expect(box.processes()).toEqual([]);
  expect(existsSync(folder)).toBe(false);
});

test("no later task starts once the folder is gone", async () => {
  const box = new Sandbox();
  const tasks = [{ run: 'rm -r "$(dirname "$OMA_EXECUTION_STATE")"' }, { run: "touch second" }];
  box.write("tasks.yaml", { concurrency: 1, tasks });

  expect((await box.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"])).code).toBe(125);

  expect(box.has("second")).toBe(false);
  expect(existsSync(dirname(box.journalPath("s")))).toBe(false);
});

describe("a journal that was made, but has no first record yet,", () => {
  const unborn = () => {
    const box = new Sandbox();
    box.write(".agents/state/executions/s/journal.jsonl", "");
    return box;
  };

  test("is closed by a cancel", async () => {
    const box = unborn();

    expect((await box.oma(["agent", "cancel", "s"])).code).toBe(0);

    expect((await box.oma(["run", "--session-id", "s", "true"])).code).toBe(130);
  });

  test("is not damaged by a resume", async () => {
    const box = unborn();

    expect((await box.oma(["agent", "resume", "s", "--as", "next"])).code).toBe(125);

    expect((await box.oma(["run", "--session-id", "s", "true"])).code).toBe(0);
  });
});
