import { dirname } from "node:path";
import { expect, test } from "vitest";
import { Project } from "./project";

test("writing the same bytes again is no change, and a new process id or temporary file is no new failure", async () => {
  const box = new Project();
  const folder = (name) => dirname(box.write(`${name}/file`, ""));
  const task = { task: "echo same >file", verify: 'echo "pid $$: $(mktemp -u) is missing"; false' };

  await box.parallel([
    { ...task, id: "same", retries: 9, backoff_seconds: 0, workspace: folder("a") },
    { ...task, id: "once", task: "true", retries: 1, backoff_seconds: 0, workspace: folder("b") },
  ]);

  expect((await box.status("s")).tasks).toMatchObject([
    { stopReason: "stalled", attempts: 3 },
    { stopReason: "stalled", attempts: 2 },
  ]);
});
