import { expect, test } from "vitest";
import { OMA } from "../support/sandbox";
import { billOf, CONFIGURED_PRICES } from "./support/bill";
import { CLIS, VENDORS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { expectExit, Project, SESSION } from "./support/project";

test.each(VENDORS)("%s does a task outside git, and its answer and usage are kept", async (vendor) => {
  const project = new Project();
  const { shell, model: modelName } = CLIS[vendor];
  const command = "printenv OMA_EXECUTION_ID > session; setsid sleep 989 >/dev/null 2>&1 &";
  const model = await project.connect(vendor, { calls: [shell(command)] });
  project.config({ prices: CONFIGURED_PRICES });
  project.write("app/README", "");
  project.write("prompt.md", `${"A long prompt. ".repeat(15_000)}THE_END`);

  const flags = ["--vendor", vendor, "--model", modelName, "--permissions", "full", "-w", "app"];
  const result = await project.oma(["agent", "spawn", "worker", "prompt.md", SESSION, ...flags], {
    env: { PWD: project.dir },
  });

  expectExit(result, 0);
  expect(result.stdout.trim()).toBe(FINAL_ANSWER);
  expect(project.read("app/session")).toBe(`${SESSION}\n`);
  expect(model.requests[0]).toContain("THE_END");
  expect(model.modelNames).toEqual(new Set([modelName.split("/")[1]]));
  const task = await project.task();
  expect(task).toMatchObject({ state: "completed", vendor, attempts: 1, usage: { tokens: model.tokens } });
  expect(task.usage).toMatchObject(billOf(model.served));
  expect(task.usage.estimatedUsd === undefined).toBe(vendor === "claude" || vendor === "opencode");
  expect(project.processes()).toEqual([]);
});

test("parallel retries a failed check, and the model sees its output and the time left", async () => {
  const project = new Project();
  const vendors = ["claude", "codex"];
  const connect = (vendor) => project.connect(vendor, { calls: [CLIS[vendor].shell(`echo try >> ${vendor}.tries`)] });
  const models = await Promise.all(vendors.map(connect));
  const verify = (vendor) => `n=$(wc -l < ${vendor}.tries); echo "only $n of 2"; test $n = 2`;
  project.write("tasks.yaml", {
    defaults: { retries: 2, permissions: "full" },
    tasks: vendors.map((vendor) => ({ agent: vendor, vendor, task: "Add a line", verify: verify(vendor) })),
  });

  const result = await project.oma(["agent", "parallel", "tasks.yaml", "--timeout-seconds", "600", "--json"]);

  expectExit(result, 0);
  const { tasks, deadline } = JSON.parse(result.stdout);
  expect(tasks).toMatchObject(models.map(({ tokens }) => ({ state: "completed", attempts: 2, usage: { tokens } })));
  for (const { requests } of models) {
    expect(requests.map((request) => request.includes("only 1 of 2"))).toEqual([false, false, true, true]);
    expect(requests.filter((request) => !request.includes(deadline))).toEqual([]);
  }
});

test("claude is waited for while a command that outlasted its timeout runs on", async () => {
  const project = new Project();
  const slow = CLIS.claude.shell("for n in 1 2 3 4 5; do sleep 1; done; touch tested", { timeout: 500 });
  const replies = [{ call: slow }, { text: "Waiting for the tests." }, { text: FINAL_ANSWER }];
  await project.connect("claude", { script: ({ turn }) => replies[turn] });

  const result = await project.runAgent("claude", "--permissions", "full");

  expectExit(result, 0);
  expect(project.has("tested")).toBe(true);
  expect(result.stdout.trim()).toBe(FINAL_ANSWER);
});

test("claude's dev server is stopped after a while, and named", async () => {
  const project = new Project();
  const server = CLIS.claude.shell("sleep 987", { description: "Start the dev server", run_in_background: true });
  await project.connect("claude", { calls: [server] });

  const result = await project.runAgent("claude", "--permissions", "full");

  expectExit(result, 0);
  expect(result.stdout.trim()).toBe(FINAL_ANSWER);
  expect(result.stderr).toMatch(/stopped its background work.*sleep 987/);
  expect(project.processes()).toEqual([]);
});

test.each(["claude", "codex"])("%s reviews the diff as asked, and cannot change it", async (vendor) => {
  const project = new Project();
  const { shell, write } = CLIS[vendor];
  const calls = [shell("touch by-shell"), write(project.path("by-tool"))];
  const model = await project.connect(vendor, { calls, permissive: true });
  project.write("file", "before\n");
  project.initGit();
  project.write("file", "THE_CHANGE\n");

  const result = await project.oma(["agent", "review", "--vendor", vendor, "-p", "THE_REQUEST"]);

  expectExit(result, 0);
  expect(result.stdout.trim()).toBe(FINAL_ANSWER);
  expect(model.requests).toHaveLength(calls.length + 1);
  expect(model.requests[0]).toMatch(/THE_REQUEST.*\+THE_CHANGE/);
  expect(project.git("status", "--porcelain")).toBe("M file");
});

test("an oma inside Codex's sandbox keeps the deadline, and enforces its own", async () => {
  const project = new Project();
  const oma = `"${process.execPath}" "${OMA}" run`;
  const script = [
    "touch .agents/probe || touch sandboxed",
    `${oma} --timeout-seconds 9000 -- printenv OMA_EXECUTION_DEADLINE > deadline`,
    `${oma} --timeout-seconds 0.5 -- sleep 987; echo $? > code`,
  ];
  await project.connect("codex", { calls: [CLIS.codex.shell(script.join("\n"))] });

  expectExit(await project.runAgent("codex", "--timeout-seconds", "600"), 0);

  expect(project.has("sandboxed")).toBe(true);
  expect(project.read("deadline").trim()).toBe((await project.status(SESSION)).deadline);
  expect(project.read("code")).toBe("124\n");
});
