// The mock's ledger says what was spent. work.test.ts covers a plain run.
import { expect, test } from "vitest";
import { billOf, richUsage } from "./support/bill";
import { CLIS, VENDORS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { flagsFor, pricedProject } from "./support/priced";
import { expectExit, LEAKY_COMMAND, SESSION } from "./support/project";

test.each(VENDORS)("%s is counted across a KILL, a deadline and resumes, and leaves nothing", async (vendor) => {
  const project = pricedProject();
  const { shell } = CLIS[vendor];
  const calls = [shell("true"), shell(LEAKY_COMMAND), shell("true"), shell(LEAKY_COMMAND), shell("true")];
  const model = await project.connect(vendor, {
    script: ({ turn }) => ({ call: calls[turn], text: FINAL_ANSWER, usage: richUsage(vendor) }),
  });
  // opencode reports a reply only after its tool has finished, so oma says that it could not count that one.
  const countable = (replies) => replies.filter((_, turn) => vendor !== "opencode" || (turn !== 1 && turn !== 3));

  const killed = project.startAgent(vendor, ...flagsFor(vendor), "--timeout-seconds", "600");
  await project.untilLeaking(1);
  await expect.poll(async () => (await project.task()).usage).toMatchObject(billOf(countable(model.served)));
  process.kill(project.journal(SESSION).find(({ type }) => type === "leader").process.pid, "SIGKILL");
  const died = await killed.done;
  expectExit(died, 137);
  expect(died.stderr.includes("not counted:")).toBe(vendor !== "codex" && vendor !== "qwen");
  expect((await project.task()).usage).toMatchObject(billOf(countable(model.served)));

  const resumed = project.start(["agent", "resume", SESSION]);
  await project.untilLeaking(1);
  // Brought forward only now, so that the test does not depend on how fast the CLI starts.
  await project.oma(["run", "--session-id", SESSION, "--timeout-seconds", "0.5", "--", "true"]);
  const timedOut = await resumed.done;
  expectExit(timedOut, 124);
  expect(project.processes()).toEqual([]);
  expect((await project.task()).usage).toMatchObject(billOf(countable(model.served)));
  if (vendor === "opencode") expect(timedOut.stderr).toContain("not counted: the last reply");

  expectExit(await project.oma(["agent", "resume", SESSION, "--as", "next", "--timeout-seconds", "600"]), 0);
  expect((await project.status("next")).usage).toMatchObject(billOf(model.served.slice(4)));
});
