import { expect, test } from "vitest";
import { Project } from "./project";

async function expectRefusal(box, words, message, code = 125) {
  const result = await box.agent(...words);

  expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(message) });
  expect(result.stderr.match(/^oma: /gm)).toHaveLength(1);
  expect(result.stderr).not.toMatch(/internal error|\n +at /);
  expect(["ran", "typo", ".agents/state", "../state"].filter((name) => box.has(name))).toEqual([]);
}

test.each([
  ["broken YAML", "{id: b", /tasks\.yaml:\d+/],
  ["an unknown key", "{run: x, retrys: 2}", /tasks\.yaml:3.*retrys.*retries/],
  ["a cycle", "{id: b, run: x, needs: [b]}", /tasks\.yaml:3.*cycle: b > b/],
  ["an unknown need", "{run: x, needs: [goood]}", /tasks\.yaml:3.*no task "goood".*good/],
  ["a repeated id", "{id: good, run: x}", /tasks\.yaml:3.*used twice/],
  ["an id that is a path", "{id: ../typo, run: x}", /tasks\.yaml:3.*not a valid name/],
  ["a missing workspace", "{run: x, workspace: typo}", /tasks\.yaml:3.*no such folder.*typo/],
  ["a missing prompt file", "{task: prompts/typo.md}", /tasks\.yaml:3.*no such prompt file/],
  ["nothing to do", "{agent: dev}", /tasks\.yaml:3.*"task".*"run"/],
  ["a bad time", "{run: x, timeout_seconds: -1}", /tasks\.yaml:3.*timeout_seconds/],
  ["a worktree outside git", "{run: x, isolation: worktree}", /tasks\.yaml:3.*repository/],
  ["an agent CLI that is not installed", "{task: hi, vendor: absent}", /tasks\.yaml:3.*not installed/, 127],
])("a task file with %s starts nothing", async (_, task, message, code) => {
  const box = new Project({ vendors: { absent: { command: ["no-such-agent"] } } });
  box.write("tasks.yaml", `tasks:\n  - {id: good, run: touch ran}\n  - ${task}\n`);

  await expectRefusal(box, ["parallel", "tasks.yaml"], message, code);
});

test.each([
  [["--timeout-seconds", "soon"], /--timeout-seconds.*soon/],
  [["--timeout-seconds", "0"], /--timeout-seconds/],
  [["--deadline", "2099-01-01T10:00"], /offset.*2099-01-01T10:00/s],
  [["../typo"], /session id.*not a valid name/],
  [["one", "--session-id", "two"], /two sessions/],
  [["-w", "typo"], /no such folder.*typo/],
  [["--vendor", "cursor"], /unknown vendor "cursor".*vendors:\n +cursor:/s],
  [["--fallback-vendors", "cursor"], /unknown vendor "cursor"/],
  [["--read-only"], /cannot enforce read-only/],
  [["--no-wait", "--task-id", "a b"], /not a valid name/],
])("spawn with %j starts nothing", async (flags, message) => {
  await expectRefusal(new Project(), ["spawn", "dev", "touch ran", ...flags], message);
});

test.each([
  [["spawn", "dev", "prompts/typo.md"], /no such prompt file: prompts\/typo\.md/],
  [["spawn", "dev", "-"], /prompt is empty/],
  [["parallel", "typo.yaml"], /typo\.yaml/],
  [["parallel", "-i", "dev:touch ran", "no colon"], /AGENT:TASK/],
  [["review"], /repository/],
  [["resume", "typo"], /no session "typo"/],
  [["wait", "typo"], /no session "typo"/],
  [["cancel", "../typo"], /not a valid name/],
  [["begin", "dev", "api", "../typo"], /not a valid name/],
  [["verify", "typo", "--required"], /not a run id/],
])("%j starts nothing", async (words, message) => {
  await expectRefusal(new Project(), words, message);
});

test("a misspelt limit in the config is not taken for no limit", async () => {
  const box = new Project({ session: { execution: { timeout_second: 5 } } });

  await expectRefusal(box, ["spawn", "dev", "touch ran"], /oma-config\.yaml.*timeout_second.*timeout_seconds/);
});

test("a damaged plan is not taken for no checks", async () => {
  const box = new Project();
  box.plan({ id: "dev", required_checks: [{ command: [] }] });

  await expectRefusal(box, ["spawn", "dev", "touch ran", "s"], /plan-s\.json.*command/);
});
