import { expect, test } from "vitest";
import { CLIS } from "./support/clis";
import { FINAL_ANSWER } from "./support/mock-model";
import { expectExit, Project, SESSION } from "./support/project";

const WITH_CHANNEL = ["claude", "codex", "qwen", "opencode"];
const WORDS = `Use "tabs" & $(touch injected) 'only', é`;
const WRAP_UP = "Wrap up now";
const HELD_TOOL = "touch started; until [ -e go ]; do sleep 0.1; done; echo TOOL_$((6 * 7))";

const inJson = (text) => JSON.stringify(text).slice(1, -1);
const requestsWith = (model, text) => model.requests.flatMap((raw, index) => (raw.includes(text) ? index : []));
const tell = (project, words) => project.start(["agent", "tell", SESSION, "worker", words, "--wait-seconds=5m"]);
const untilStarted = (project) => expect.poll(() => project.has("started"), { timeout: 120_000 }).toBe(true);

/** Returns once mail of these kinds lies ready for the hook. */
async function untilPosted(project, ...kinds) {
  const patterns = kinds.map((kind) => `.agents/state/executions/s/launch-*/*.${kind}.unread`);
  await expect.poll(async () => (await project.sh(`ls ${patterns.join(" ")}`)).code).toBe(0);
}

test.each(WITH_CHANNEL)(
  "%s: a message and the warning reach the request after a failing tool, which is left alone",
  async (vendor) => {
    const project = new Project();
    const model = await project.connect(vendor, { calls: [CLIS[vendor].shell(`${HELD_TOOL}; exit 3`)] });
    const oma = project.startAgent(vendor, "--permissions=full", "--timeout=10m", "--warn-seconds=10m");
    await untilStarted(project);

    const told = tell(project, WORDS);
    await untilPosted(project, "message", "warning");
    project.write("go", "");

    expect(await told.done).toMatchObject({ code: 0, stderr: "oma: delivered to worker\n" });
    expectExit(await oma.done, 0);
    for (const text of [inJson(WORDS), WRAP_UP, "TOOL_42"]) expect(requestsWith(model, text), text).toEqual([1]);
    expect(project.has("injected")).toBe(false);
  },
);

test.each(["claude", "codex", "qwen"])("%s: a message during the last reply earns one more turn", async (vendor) => {
  const project = new Project();
  let told: ReturnType<typeof tell>;
  const script = async ({ turn }) => {
    if (turn > 0) return { text: FINAL_ANSWER };
    told = tell(project, "ONE_MORE_THING");
    await untilPosted(project, "message");
    return { text: "an early answer" };
  };
  const model = await project.connect(vendor, { script });

  // This tier turns off the project's hooks, and must leave oma's on.
  const result = await project.runAgent(vendor, "--read-only");

  expectExit(result, 0);
  expect(result.stdout).toContain(FINAL_ANSWER);
  expect(requestsWith(model, "ONE_MORE_THING")).toEqual([1]);
  expectExit(await told.done, 0);
});

test.each(WITH_CHANNEL)("%s: a subagent leaves a message to the main agent", async (vendor) => {
  const project = new Project();
  const [main, sub] = [[], []];
  const script = ({ raw }) => {
    const isMain = raw.includes("THE_TASK");
    const calls = isMain ? CLIS[vendor].delegate("SUBTASK") : [CLIS[vendor].shell(HELD_TOOL)];
    const call = calls[(isMain ? main : sub).push(raw) - 1];
    return call ? { call } : { text: FINAL_ANSWER };
  };
  await project.connect(vendor, { script });
  const oma = project.startAgent(vendor, "--permissions=full");
  await untilStarted(project);

  tell(project, "FOR_THE_MAIN_AGENT");
  await untilPosted(project, "message");
  project.write("go", "");

  expectExit(await oma.done, 0);
  expect(sub.at(-1)).toContain("TOOL_42");
  expect([main, sub].map((requests) => requests.at(-1).includes("FOR_THE_MAIN_AGENT"))).toEqual([true, false]);
});

test("claude: the user's hooks still run, from the settings and from --settings", async () => {
  const project = new Project();
  const hooks = (file) => ({ hooks: { PostToolUse: [{ hooks: [{ type: "command", command: `touch ${file}` }] }] } });
  await project.connect("claude", { calls: [CLIS.claude.shell("ls")] });
  project.write("../home/.claude/settings.json", hooks("by-settings"));
  project.write("mine.json", hooks("by-flag"));

  expectExit(await project.runAgent("claude", "--", "--settings", "mine.json"), 0);

  expect(["by-settings", "by-flag"].filter((name) => !project.has(name))).toEqual([]);
  expect(JSON.parse(project.read("../home/.claude/settings.json"))).toEqual(hooks("by-settings"));
});

test("codex: of the user's hooks, the trusted one runs and the other does not", async () => {
  const project = new Project();
  await project.connect("codex", { calls: [CLIS.codex.shell("ls")] });
  const identity = `{"event_name":"post_tool_use","hooks":[{"async":false,"command":"touch trusted","timeout":600,"type":"command"}]}`;
  const hash = (await project.sh(`printf %s '${identity}' | sha256sum`)).stdout.slice(0, 64);
  const config = "../home/.codex/config.toml";
  const hook = (file) => `[[hooks.PostToolUse]]\nhooks = [{ type = "command", command = "touch ${file}" }]`;
  const trust = `[hooks.state."${project.path(config)}:post_tool_use:0:0"]\ntrusted_hash = "sha256:${hash}"`;
  project.write(config, [project.read(config), hook("trusted"), hook("untrusted"), trust].join("\n"));

  expectExit(await project.runAgent("codex"), 0);

  expect(["trusted", "untrusted"].filter((name) => project.has(name))).toEqual(["trusted"]);
});
