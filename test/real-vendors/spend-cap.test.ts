import { expect, test } from "vitest";
import { billOf, costOf, richUsage } from "./support/bill";
import { CLIS, VENDORS } from "./support/clis";
import { modelOf, pricedProject } from "./support/priced";
import { expectExit, Project } from "./support/project";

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
