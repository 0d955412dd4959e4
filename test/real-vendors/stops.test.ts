// Each stop comes while the agent's tool runs LEAKY_COMMAND.
import { describe, expect, test } from "vitest";
import { CLIS, VENDORS } from "./support/clis";
import { expectExit, LEAKY_COMMAND, Project, SESSION } from "./support/project";

test("parallel ends Claude Code and Codex at the deadline", async () => {
  const project = new Project();
  const vendors = ["claude", "codex"];
  for (const vendor of vendors) await project.connect(vendor, { calls: [CLIS[vendor].shell(LEAKY_COMMAND)] });
  const tasks = vendors.map((vendor) => ({ agent: vendor, vendor, task: "Wait", permissions: "full" }));
  project.write("tasks.yaml", { tasks });

  const oma = project.start(["agent", "parallel", "tasks.yaml", "--timeout-seconds", "12", "--json"]);
  await project.untilLeaking(vendors.length);
  const result = await oma.done;

  expectExit(result, 124);
  expect(project.processes()).toEqual([]);
  expect(JSON.parse(result.stdout)).toMatchObject({ stopReason: "timeout", survivors: [] });
});

test.each(VENDORS)("%s leaves nothing at the deadline", async (vendor) => {
  const project = new Project();
  const { oma } = await project.startLeakyAgent(vendor, "--timeout-seconds", "600");

  // Brought forward only now, so that the test does not depend on how fast the CLI starts.
  await project.oma(["run", "--session-id", SESSION, "--timeout-seconds", "0.5", "--", "true"]);

  expectExit(await oma.done, 124);
  expect(project.processes()).toEqual([]);
  expect(await project.status(SESSION)).toMatchObject({ stopReason: "timeout", survivors: [] });
});

describe.each(["claude", "codex"])("%s leaves nothing", (vendor) => {
  test("after Ctrl-C", async () => {
    const project = new Project();
    const { oma } = await project.startLeakyAgent(vendor);

    process.kill(-oma.pid, "SIGINT");

    expectExit(await oma.done, 130);
    expect(project.processes()).toEqual([]);
    expect(await project.status(SESSION)).toMatchObject({ stopReason: "cancelled", survivors: [] });
  });

  test("after kill -9 of oma", async () => {
    const project = new Project();
    const { oma } = await project.startLeakyAgent(vendor);

    oma.kill("SIGKILL");

    await expect.poll(() => project.processes()).toEqual([]);
    expect(await project.status(SESSION)).toMatchObject({ survivors: [], tasks: [{ state: "crashed" }] });
  });
});

// opencode reports a reply's tokens only when its tool call has finished.
test.each(VENDORS)("%s is stopped mid-run by a token cap", async (vendor) => {
  const project = new Project();
  const { shell } = CLIS[vendor];
  project.config({ session: { quota_cap: { tokens: 100, interrupt: true } } });
  await project.connect(vendor, { calls: [shell("true"), shell(LEAKY_COMMAND)] });

  expectExit(await project.runAgent(vendor, "--permissions", "full"), 123);

  expect(project.processes()).toEqual([]);
});
