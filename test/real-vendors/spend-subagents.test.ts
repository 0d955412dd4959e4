// The mock's ledger says what was spent. work.test.ts covers a plain run.
import { expect, test } from "vitest";
import { billOf, richUsage } from "./support/bill";
import { CLIS, VENDORS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { flagsFor, pricedProject } from "./support/priced";
import { expectExit } from "./support/project";

test.each(VENDORS)("%s's subagent is counted while it works, and once", async (vendor) => {
  const project = pricedProject();
  const { delegate, shell, subagentsLastCall } = CLIS[vendor];
  const calls = {
    main: delegate("SUBTASK"),
    subagent: [shell("true"), shell("touch waiting; until [ -e go ]; do sleep 0.1; done"), subagentsLastCall],
  };
  const script = ({ raw }) => {
    const isMain = raw.includes("THE_TASK");
    const call = calls[isMain ? "main" : "subagent"].shift();
    return { call, text: FINAL_ANSWER, usage: richUsage(vendor, isMain ? 1 : 4) };
  };
  const model = await project.connect(vendor, { script });
  const oma = project.startAgent(vendor, ...flagsFor(vendor));

  await expect.poll(() => project.has("waiting"), { timeout: 120_000 }).toBe(true);
  const subagentsFirstReply = billOf([{ model: "mock-model", usage: richUsage(vendor, 4) }]).tokens;
  await expect.poll(async () => (await project.task()).usage.tokens).toBeGreaterThanOrEqual(subagentsFirstReply);
  project.write("go", "");

  expectExit(await oma.done, 0);
  expect((await project.task()).usage).toMatchObject(billOf(model.served));
});
