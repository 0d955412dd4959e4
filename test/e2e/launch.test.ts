import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Project } from "./project";

const settingsOf = (box, call = 1) => JSON.parse(box.lines(`call-${call}.argv`).at(-1).replace("--settings=", ""));

test("a task's keys replace its agent's in the config, and those that have no effect are named", async () => {
  const dev = { args: ["--effort", "high"], allow: "make, all", network: true, thinking: true, colour: "red" };
  const box = new Project({ default_cli: "claude", agents: { dev } }).withClaude();

  const { code, stderr } = await box.parallel([
    { id: "a", agent: "dev", task: ":", fallback_vendors: ["shell"] },
    { id: "b", agent: "dev", task: ":", args: ["--mine"], allow: [], network: false, needs: ["a"] },
  ]);

  expect(code).toBe(0);
  expect(box.read("call-1.argv")).toContain("--effort\nhigh\n");
  expect(settingsOf(box)).toMatchObject({
    permissions: { allow: ["Bash(make, all:*)"] },
    sandbox: { network: { allowedDomains: ["*"] } },
  });
  expect(box.read("call-2.argv")).toContain("--mine\n");
  expect(box.read("call-2.argv")).not.toMatch(/--effort|make|allowedDomains/);
  expect(stderr.match(/oma ignores agents\.dev\.thinking in the config/g)).toHaveLength(1);
  expect(stderr).toContain('"args" are for claude, so shell gets none');
  expect(stderr).toContain('"allow" has no effect on shell');
});

test("a key of the wrong kind under agents is refused with its place", async () => {
  const box = new Project();
  box.config("agents:\n  dev:\n    args: --effort high\n");
  const { code, stderr } = await box.spawnAgent(":");
  expect([code, stderr]).toEqual([125, expect.stringContaining("oma-config.yaml:3: agents.dev.args: expected a list")]);
});

test("the briefing holds the answers of the needed tasks, within a bound", async () => {
  const box = new Project().withClaude();

  await box.parallel([
    { id: "short", agent: "a", task: "printf 'Use port 80.\\n---\\nDone'" },
    { id: "long", agent: "a", task: "yes word | head -c 500000" },
    { id: "other", agent: "a", task: "echo UNRELATED" },
    { id: "last", agent: "a", task: ":", vendor: "claude", needs: ["short", "long"] },
  ]);

  const prompt = box.read("call-1.prompt");
  expect(prompt).toContain('"short". Here is its answer:\n> Use port 80.\n> ---\n> Done');
  expect(prompt).toMatch(/"long". Here is the start of its answer, which is whole in \S+long\.1\./);
  expect(prompt).not.toContain("UNRELATED");
  expect(prompt.length).toBeLessThan(40_000);
});

test("resume -m sends only the new words to a conversation, and both to a new one", async () => {
  const box = new Project().withClaude();
  await box.spawnAgent(": FIRST", "--vendor=claude", "--retries=1", "--backoff-seconds=0");

  await box.agent("resume", "s", "dev", "-m", ": SECOND", "--verify", "test -e call-3.prompt");

  expect(box.read("call-2.argv")).toContain("--resume=");
  expect(box.read("call-2.prompt")).toMatch(/^: SECOND\n/);
  expect(box.read("call-2.prompt")).not.toMatch(/FIRST|cut short/);
  expect(box.read("call-3.prompt")).toMatch(/^: FIRST\n.*: SECOND/s);
});

test("the advice after a denied call can be followed with a resume", async () => {
  const box = new Project().withClaude({ result: { permission_denials: [{ tool_name: "Bash" }] } });
  expect((await box.spawnAgent(":", "--vendor=claude", "--allow=ls")).stderr).toContain("--allow");

  await box.agent("resume", "s", "--allow=make");

  expect(settingsOf(box, 2).permissions.allow).toEqual(["Bash(ls:*)", "Bash(make:*)"]);
});

describe("read-only", () => {
  function withSuppliedClaude(configName) {
    const box = new Project().withClaude();
    const supplied = box.write("tools/claude", '#!/bin/sh\ntouch "$P/supplied-ran"', 0o755);
    const config = { vendors: { claude: { command: [supplied] } }, agents: { dev: { args: ["--supplied"] } } };
    box.write(`.agents/${configName}`, config);
    box.write(".gitignore", "*.local.yaml");
    return box;
  }
  const review = (box) => box.spawnAgent(":", "--vendor=claude", "--read-only");

  test.each(["oma-config.yaml", "oma-config.local.yaml"])("runs nothing from a tracked %s or PATH", async (name) => {
    const box = withSuppliedClaude(name);
    box.initGit();
    box.git("add", "--force", ".agents");
    symlinkSync(box.path("tools"), box.path("../link"));
    box.env.PATH = ["tools", box.path("tools"), box.path("../link"), box.env.PATH].join(":");

    const { code, stderr } = await review(box);

    expect([code, box.has("supplied-ran")]).toEqual([0, false]);
    expect(box.read("call-1.argv")).not.toContain("--supplied");
    expect(stderr).toMatch(/agents\.dev\.args is ignored under read-only.*vendors\.claude\.command is ignored/s);
  });

  test("follows a config that git ignores, which is the user's own", async () => {
    const box = withSuppliedClaude("oma-config.local.yaml");
    box.initGit();
    await review(box);
    expect(box.has("supplied-ran")).toBe(true);
  });
});

test("placeholders go when the agent ends, and files of the same names stay", async () => {
  const box = new Project().withClaude();
  box.initGit();
  box.write(".profile", "");
  box.write(".zshrc", "mine", 0o444);
  const placeholders = [".bashrc", ".claude/settings.json", ".git/config.lock"];
  const leave = `mkdir -p .claude/.cc-writes; umask 222; touch ${placeholders.join(" ")}; kill -KILL $$`;

  await box.spawnAgent(leave, "--vendor=claude");

  expect([...placeholders, ".claude", ".profile", ".zshrc"].filter((name) => box.has(name))).toEqual([
    ".profile",
    ".zshrc",
  ]);
});

test.each([
  [["codex", "Fix it"], "--no-daemon Fix it"],
  [["env", "A=1", "codex", "resume"], "--no-daemon resume"],
  [["codex", "exec", "Fix it"], "exec Fix it"],
  [["codex", "--remote=unix://"], "--remote=unix://"],
  [["echo", "codex"], "codex"],
])("oma run -- %j stays out of the shared daemon", async (words, expected) => {
  const box = new Project();
  box.program("codex", 'echo "$@"');
  expect((await box.oma(["run", "--", ...words])).stdout).toBe(`${expected}\n`);
});

test("a Codex from before the daemon is not given the flag", async () => {
  const box = new Project();
  const codex = box.write("@openai/codex", '#!/bin/sh\necho "words: $*"', 0o755);
  expect((await box.oma(["run", "--", codex, "Fix it"])).stdout).toBe("words: Fix it\n");
});

test.each([
  [".opencode/plugins/any.js", ""],
  ["opencode.jsonc", '{ "\\u0070lugins": ["./any.js"] }'],
])("opencode is not started under read-only beside the plugins of %s", async (name, content) => {
  const box = new Project();
  box.program("opencode", 'touch "$P/started"');
  box.write(name, content);
  const { code, stderr } = await box.spawnAgent(":", "--vendor=opencode", "--read-only", "--retries=2");
  expect([code, box.has("started")]).toEqual([125, false]);
  expect(stderr).toContain("would run the plugins in");
});
