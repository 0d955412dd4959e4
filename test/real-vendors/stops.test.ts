// Each stop comes while the agent's tool runs LEAKY_COMMAND. spend-stopped.test.ts stops every vendor at a deadline.
import { describe, expect, test } from "vitest";
import { expire } from "../support/sessions";
import { CLIS } from "./support/clis";
import { expectExit, LEAKY_COMMAND, Project, SESSION } from "./support/project";

test("parallel ends Claude Code and Codex at the deadline", async () => {
  const project = new Project();
  const vendors = ["claude", "codex"];
  for (const vendor of vendors) await project.connect(vendor, { calls: [CLIS[vendor].shell(LEAKY_COMMAND)] });
  const tasks = vendors.map((vendor) => ({ agent: vendor, vendor, task: "Wait", permissions: "full" }));
  project.write("tasks.yaml", { tasks });

  const oma = project.start(["agent", "parallel", "tasks.yaml", "--session-id", SESSION, "--timeout", "10m", "--json"]);
  await project.untilLeaking(vendors.length);
  await expire(project, SESSION);
  const result = await oma.done;

  expectExit(result, 124);
  expect(project.processes()).toEqual([]);
  expect(JSON.parse(result.stdout)).toMatchObject({ stopReason: "timeout", survivors: [] });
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
