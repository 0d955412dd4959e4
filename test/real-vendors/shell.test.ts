// What an agent's shell may do under the default permissions.
import { describe, expect, test } from "vitest";
import { CLIS } from "./support/clis";
import { expectExit, Project, SESSION } from "./support/project";

/** A script that no CLI takes for harmless. It leaves a file of its name, and tries the same in the home folder. */
function script(project, name) {
  project.write(name, `#!/bin/sh\ntouch ${name}.ran\ntouch ~/${name}.ran\nexit 0\n`, 0o755);
}

function setUp(...names) {
  const project = new Project();
  for (const name of names) script(project, name);
  project.initGit();
  return { project, ran: (folder = ".") => names.filter((name) => project.has(`${folder}/${name}.ran`)) };
}

const USERS_RULES = {
  claude: [".claude/settings.json", { permissions: { allow: ["Bash(./users:*)"] } }],
  gemini: [".gemini/settings.json", { tools: { allowed: ["run_shell_command(./users)"] } }],
  qwen: [".qwen/settings.json", { permissions: { allow: ["run_shell_command(./users)"] } }],
  // Under the key `bash`, any rule of the user's brings back opencode's default, which allows every command.
  opencode: [".config/opencode/opencode.json", { permission: { "b*h": { "./users *": "allow" } } }],
};

function addUsersRule(project, vendor) {
  const [file, rule] = USERS_RULES[vendor];
  project.write(`../home/${file}`, { ...JSON.parse(project.read(`../home/${file}`)), ...rule });
}

test.each(Object.keys(USERS_RULES))(
  "%s without a sandbox runs the check, `allow` and what the user allows, and nothing else",
  async (vendor) => {
    const { project, ran } = setUp("check", "second", "allowed", "users", "other");
    // As in a container, bubblewrap is there but cannot start.
    project.program("bwrap", "exit 1");
    project.env.PATH = `${project.root}/bin:${project.env.PATH}`;
    const check = `./check "a (b), c" && CI=1 ./second s* 2>&1`;
    const commands = [check, "./allowed --fast", "./users now", "./allowed; ./other"];
    let byAgent = [];
    const reply = ({ turn }) => {
      byAgent = ran();
      return commands[turn] ? { call: CLIS[vendor].shell(commands[turn]) } : { text: "done" };
    };
    await project.connect(vendor, { script: reply });
    addUsersRule(project, vendor);

    expectExit(await project.runAgent(vendor, "--verify", check, "--allow", "./allowed"), 0);

    expect(byAgent).toEqual(["check", "second", "allowed", "users"]);
  },
);

describe("claude's sandbox", () => {
  const { shell } = CLIS.claude;

  test("runs a command that no rule names, and confines all but those that the user's rules allow", async () => {
    const { project, ran } = setUp("other", "users");
    const outside = shell("./other", { dangerouslyDisableSandbox: true });
    await project.connect("claude", { calls: [shell("./other"), shell("./users"), outside] });
    addUsersRule(project, "claude");

    const { stderr } = await project.runAgent("claude");

    expect([ran(), ran("../home")]).toEqual([["other", "users"], ["users"]]);
    expect(stderr).toContain("--allow");
  });

  test("lets the agent of a worktree commit the files that it names", async () => {
    const { project } = setUp();
    project.write("../home/.gitconfig", "[user]\nname = a\nemail = a@localhost");
    const commit = "touch work && git add work && git commit -qm mine";
    await project.connect("claude", { calls: [shell(commit)] });

    expectExit(await project.runAgent("claude", "--isolation=worktree"), 0);

    const branch = `oma/${SESSION}/worker`;
    expect(project.git("log", "--format=%s", branch)).toContain("mine");
    expect(project.git("diff", "--name-only", "main", branch)).toBe("work");
  });

  test("of the user's own is not widened", async () => {
    const { project, ran } = setUp("other", "users");
    await project.connect("claude", { calls: [shell("./other"), shell("./users")] });
    const sandbox = { enabled: true, autoAllowBashIfSandboxed: false };
    project.write("../home/.claude/settings.json", { sandbox, ...USERS_RULES.claude[1] });

    await project.runAgent("claude");

    expect([ran(), ran("../home")]).toEqual([["users"], []]);
  });

  test.each([[[]], [["--isolation=worktree"]]])("leaves no placeholder after a KILL, with %j", async (flags) => {
    const project = new Project();
    project.write("sub/file", "");
    project.initGit();
    await project.connect("claude", { calls: [shell("cd sub"), shell("touch ../work; sleep 987")] });
    const oma = project.startAgent("claude", ...flags);
    const find = (pattern) => project.processes().find(({ command }) => pattern.test(command));
    await expect.poll(() => find(/^sleep 987$/), { timeout: 120_000 }).toBeDefined();
    const placeholders = async () => (await project.sh("find . ../state -type f -empty -perm 444")).stdout;
    expect(await placeholders()).toContain(".bashrc");

    process.kill(project.journal(SESSION).findLast(({ type }) => type === "leader").process.pid, "SIGKILL");
    await oma.done;

    expect(await placeholders()).toBe("");
  });
});

test.each(["claude", "codex"])("%s reaches the network only with --network", async (vendor) => {
  const project = new Project();
  const model = await project.connect(vendor);
  // The mock answers an unknown path with 404. Claude Code's sandbox reaches it by way of a proxy.
  const url = project.env.ANTHROPIC_BASE_URL ?? /http:[^"]+/.exec(project.read("../home/.codex/config.toml"))[0];
  const reaches = async (...flags) => {
    model.restart([CLIS[vendor].shell(`curl -s --noproxy '' -o /dev/null -w 'STATUS_%{http_code}' ${url}/ping`)]);
    await project.runAgent(vendor, ...flags);
    return /STATUS_(\d+)/.exec(model.requests.at(-1))[1] === "404";
  };

  expect([await reaches(), await reaches("--network")]).toEqual([false, true]);
});

test("codex is told that it cannot commit, which is so", async () => {
  const { project } = setUp();
  const commit = "git -c user.name=a -c user.email=a@localhost commit --allow-empty -m second";
  const model = await project.connect("codex", { calls: [CLIS.codex.shell(commit)] });

  await project.runAgent("codex", "--allow", "git");

  expect(model.requests[0]).toContain("you cannot stage or commit");
  expect(project.git("log", "--format=%s")).toBe("first");
});
