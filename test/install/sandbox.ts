import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";

/** A user's shell: without what `npm run` adds, and without the session that the tests may be running in. */
const SHELL_ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|OMA_|INIT_CWD$)/.test(name))),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  // HOME is replaced, but the registry and its cache are the user's.
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
  ...(process.env.npm_config_registry && { npm_config_registry: process.env.npm_config_registry }),
  POWERSHELL_TELEMETRY_OPTOUT: "1",
  POWERSHELL_UPDATECHECK: "Off",
};

/** A folder outside the checkout, which is also the home of all that runs in it. */
export function sandbox() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "oma-install-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));

  async function run([program, ...args], { env = {}, input = "", cwd = root } = {}) {
    const home = { HOME: root, XDG_STATE_HOME: join(root, "state") };
    const child = spawn(program, args, { cwd, env: { ...SHELL_ENVIRONMENT, ...home, ...env } });
    onTestFinished(() => void child.kill());
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, output: stdout + stderr };
  }

  async function succeed(command, options = {}) {
    const result = await run(command, options);
    expect(result.code, result.output).toBe(0);
    return result;
  }

  function write(name, content, mode = 0o644) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  /** Each agent leaves a daemon behind, which must be gone afterwards. */
  async function expectParallelWorks(oma) {
    const command = ["sh", "-c", "setsid sleep 120 & echo $! >>pids"];
    write("project/.agents/oma-config.yaml", JSON.stringify({ default_cli: "fake", vendors: { fake: { command } } }));
    write("project/tasks.yaml", "tasks: [{agent: backend, task: One}, {agent: docs, task: Two}]");
    const cwd = join(root, "project");
    await succeed([oma, "agent", "parallel", "tasks.yaml", "--session-id=s", "--timeout-seconds=100"], { cwd });

    const { tasks } = JSON.parse((await succeed([oma, "agent", "status", "s", "--json"], { cwd })).stdout);
    expect(tasks.map(({ state }) => state)).toEqual(["completed", "completed"]);
    const pids = readFileSync(join(cwd, "pids"), "utf8").trim().split("\n");
    expect(pids.map((pid) => existsSync(`/proc/${pid}`))).toEqual([false, false]);
  }

  return { root, run, succeed, write, expectParallelWorks };
}
