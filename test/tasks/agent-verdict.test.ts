import { expect, test } from "vitest";
import { judgeAgent } from "../../lib/tasks/agent/agent-verdict";
import { Progress } from "../../lib/tasks/agent/progress";
import { read, vendor } from "../vendors/support";

const done = { type: "result", subtype: "success" };
const jobs = (...tasks) => ({ type: "system", subtype: "background_tasks_changed", tasks });

test.each([
  ["completed", "claude", [jobs({}), done, jobs(), done]],
  ["partial", "claude", [jobs({}), done, jobs()]],
  ["failed", "claude", [{ type: "result" }]],
  ["failed", "codex", [{ type: "turn.completed" }, { type: "turn.started" }]],
])("a task is %s if oma has to stop %s after %j", (outcome, name, lines) => {
  const progress = new Progress();
  for (const event of read(name, lines)) progress.hear(event);
  const result = { started: true, exitCode: 143, overstayed: true, survivors: [] };

  expect(judgeAgent({ vendor: vendor(name), log: "none.log", progress, result }).verdict.outcome).toBe(outcome);
});
