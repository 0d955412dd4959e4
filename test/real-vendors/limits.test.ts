import { expect, test } from "vitest";
import { CLIS } from "./support/clis";
import { claudeLimit, claudeWindow, codexLimit, codexWindow } from "./support/error-replies";
import { FINAL_ANSWER } from "./support/mock-model";
import { expectExit, Project } from "./support/project";

const SUBSCRIPTIONS = {
  claude: { limit: claudeLimit, window: claudeWindow },
  codex: { limit: codexLimit, window: codexWindow },
};
const HOURS_AWAY = 7200;

async function subscribed(vendor, script) {
  const project = new Project();
  const model = await project.connect(vendor, { script });
  project.subscribeToClaude();
  return { project, model };
}

test.each(["claude", "codex"])("%s waits out a limit, and finishes its conversation in one attempt", async (vendor) => {
  const replies = [() => ({ call: CLIS[vendor].shell("echo FIRST_HALF") }), () => SUBSCRIPTIONS[vendor].limit(5)];
  const { project, model } = await subscribed(vendor, ({ turn }) => replies[turn]?.() ?? { text: FINAL_ANSWER });

  const result = await project.runAgent(vendor, "--permissions", "full", "--timeout-seconds", "600");

  expectExit(result, 0);
  expect(result.stderr).toContain(`waiting: ${vendor} has reached its usage limit`);
  expect(model.requests).toHaveLength(3);
  expect(model.requests[2]).toContain("FIRST_HALF");
  expect(await project.task()).toMatchObject({ state: "completed", attempts: 1, usage: { tokens: model.tokens } });
});

test.each(["claude", "codex"])("%s is stopped at usage_percent, with the reset time", async (vendor) => {
  const script = ({ turn }) => ({
    call: CLIS[vendor].shell(`sleep 1; echo ${turn}`),
    headers: SUBSCRIPTIONS[vendor].window(turn === 0 ? 0.5 : 0.75, HOURS_AWAY),
  });
  const { project, model } = await subscribed(vendor, script);
  project.config({ session: { quota_cap: { usage_percent: 70 } } });

  expectExit(await project.runAgent(vendor, "--permissions", "full", "--timeout-seconds", "600"), 123);

  const reason = expect.stringMatching(/has used 75% of its window.*resets at \d{4}-/);
  expect(await project.task()).toMatchObject({ stopReason: "usage-limit", attempts: 0, reason });
  expect(model.requests.length).toBeGreaterThanOrEqual(2);
});

test("a fallback is told what the limited vendor had done", async () => {
  const replies = [{ call: CLIS.claude.shell("echo FIRST_HALF") }, claudeLimit(HOURS_AWAY)];
  const { project } = await subscribed("claude", ({ turn }) => replies[turn]);
  const fallback = await project.connect("codex");

  expectExit(await project.runAgent("claude", "--permissions", "full", "--fallback-vendors", "codex"), 0);

  expect(fallback.requests[0]).toMatch(/THE_TASK.*Another agent \(claude\).*FIRST_HALF/);
  expect(await project.task()).toMatchObject({ state: "completed", vendor: "codex", attempts: 1 });
});
