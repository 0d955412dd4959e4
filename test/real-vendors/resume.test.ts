import { expect, test } from "vitest";
import { CLIS, VENDORS } from "./support/clis";
import { CALL_USAGE, uncachedTokens } from "./support/mock-model";
import { expectExit, LEAKY_COMMAND, Project, SESSION } from "./support/project";

test.each(VENDORS)("%s, killed midway, continues its conversation under the same deadline", async (vendor) => {
  const project = new Project();
  const { shell } = CLIS[vendor];
  const model = await project.connect(vendor, { calls: [shell("echo FIRST_RUN"), shell(LEAKY_COMMAND)] });
  const oma = project.startAgent(vendor, "--permissions", "full", "--timeout-seconds", "600");
  await project.untilLeaking(1);
  const { deadline } = await project.status(SESSION);
  oma.kill("SIGKILL");
  await expect.poll(() => project.processes()).toEqual([]);

  // No CLI runs this command without the permissions of the first run.
  model.restart([shell("sh -c 'touch resumed'")]);
  const result = await project.oma(["agent", "resume", SESSION, "--timeout-seconds", "9000"]);

  expectExit(result, 0);
  expect(project.has("resumed")).toBe(true);
  expect(model.requests[0]).toContain("FIRST_RUN");
  const conversations = project.journal(SESSION).filter(({ type }) => type === "conversation");
  expect(new Set(conversations.map(({ id }) => id)).size).toBe(1);
  // opencode never reports a reply whose tool call was cut short.
  const unreported = vendor === "opencode" ? uncachedTokens(CALL_USAGE) : 0;
  expect(await project.status(SESSION)).toMatchObject({
    deadline,
    usage: { tokens: model.tokens - unreported },
    tasks: [{ state: "completed", attempts: 2 }],
  });
});
