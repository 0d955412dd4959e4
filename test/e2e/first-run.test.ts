import { expect, test } from "vitest";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";
import { expire } from "../support/sessions";

test("parallel retries a failed check with its output, and the deadline leaves nothing running", async () => {
  const box = new Sandbox();
  fakeClaude(box, { script: '[ "$n" = 1 ] || touch fixed' });
  const verify = "test -e fixed || { echo widget is broken; false; }";
  box.write("tasks.yaml", {
    tasks: [
      { id: "fix", agent: "backend", task: "Fix the widget", verify, retries: 1, backoff_seconds: 0 },
      { id: "hang", run: "setsid sleep 600 & touch started; sleep 600" },
    ],
  });

  const oma = box.start(["agent", "parallel", "tasks.yaml", "--session-id", "s", "--timeout-seconds", "600"]);
  await box.until("started");
  await expect.poll(() => oma.output.stderr).toContain("[fix] completed");

  await expire(box, "s");

  expect(await oma.exited).toBe(124);
  expect(box.processes()).toEqual([]);
  expect(box.read("call-1.prompt")).toMatch(/^Fix the widget\n[\s\S]*Time left/);
  expect(box.read("call-2.prompt")).toContain("widget is broken");
  expect(await box.status("s")).toMatchObject({
    stopReason: "timeout",
    usage: { tokens: 200 },
    tasks: [
      { id: "fix", state: "completed", attempts: 2 },
      { id: "hang", state: "timeout", attempts: 1 },
    ],
  });
});
