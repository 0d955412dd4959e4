// The mock's ledger says what was spent. work.test.ts covers a plain run.
import { expect, test } from "vitest";
import { billOf, CONFIGURED_PRICES, costOf, richUsage } from "./support/bill";
import { CLIS, VENDORS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { expectExit, LEAKY_COMMAND, Project, SESSION } from "./support/project";

function pricedProject() {
  const project = new Project();
  project.config({ prices: CONFIGURED_PRICES });
  return project;
}

/** Claude Code keeps its default model, which is newer than the price library. */
const modelOf = (vendor) => (vendor === "qwen" ? CLIS.qwen.model : undefined);
const flagsFor = (vendor) => ["--permissions", "full", ...(modelOf(vendor) ? ["--model", modelOf(vendor)] : [])];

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

test("eight mixed agents under --max-cost 5 stop within one reply each", async () => {
  const project = pricedProject();
  const vendors = [...VENDORS, "claude", "codex", "codex"];
  const models = [];
  let arrivals = 0;
  for (const vendor of VENDORS) {
    const script = async ({ turn }) => {
      arrivals++;
      // All start together, so that the quickest CLI does not use up the cap alone.
      await expect.poll(() => arrivals, { timeout: 200_000 }).toBeGreaterThanOrEqual(vendors.length);
      // The pause stands for a model's time to think.
      return { call: CLIS[vendor].shell(`sleep 1; echo ${turn}`), usage: richUsage(vendor) };
    };
    models.push(await project.connect(vendor, { script }));
  }
  const tasks = vendors.map((vendor) => ({ agent: vendor, vendor, model: modelOf(vendor), task: "Go on for ever" }));
  project.write("tasks.yaml", { defaults: { permissions: "full" }, tasks });

  const result = await project.oma(["agent", "parallel", "tasks.yaml", "--max-cost", "5", "--json"]);

  expectExit(result, 123);
  expect(JSON.parse(result.stdout).tasks.map(({ state }) => state)).toEqual(vendors.map(() => "quota"));
  const spent = models.flatMap(({ served }) => served).reduce((sum, reply) => sum + costOf(reply), 0);
  const oneReplyEach = vendors.reduce((sum, vendor) => sum + costOf(models[VENDORS.indexOf(vendor)].served.at(-1)), 0);
  expect(spent).toBeGreaterThanOrEqual(5);
  expect(spent).toBeLessThanOrEqual(5 + oneReplyEach);
  expect(project.processes()).toEqual([]);
});

test.each([
  ["codex", "gpt-6.3-astra"],
  ["qwen", "mock-model"],
])("under a cap, %s's default model is refused for want of a price, before any request", async (vendor, name) => {
  const project = new Project();
  const model = await project.connect(vendor);

  const result = await project.runAgent(vendor, "--max-cost", "1");

  expectExit(result, 125);
  expect(result.stderr).toContain(`prices:\n  ${name}: {input:`);
  expect(model.requests).toEqual([]);
});

test("opencode's model is priced from oma's config when opencode has no price for it", async () => {
  const project = new Project();
  const model = await project.connect("opencode", { calls: [CLIS.opencode.shell("true")] });
  const settings = "../home/.config/opencode/opencode.json";
  project.write(settings, project.read(settings).replace(/"cost":{.*?}/, ""));
  const run = () => project.runAgent("opencode", "--permissions", "full", "--max-cost", "1");

  expectExit(await run(), 125);
  expect(model.requests).toEqual([]);

  project.config({ prices: { "mock-model": { input: 3, output: 15, cache_read: 0.3 } } });
  expectExit(await run(), 0);
  expect((await project.task()).usage).toMatchObject(billOf(model.served));
});
