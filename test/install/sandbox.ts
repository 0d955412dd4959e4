import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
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

  /** Two agents finish; a third, which starts a daemon and then hangs, is stopped with its daemon. */
  async function expectParallelWorks(oma) {
    const agent = '[ "$0" != hang ] || { setsid sleep 120 & echo $! >pid; wait; }';
    const config = { default_cli: "fake", vendors: { fake: { command: ["sh", "-c", agent, "{prompt}"] } } };
    write("project/.agents/oma-config.yaml", JSON.stringify(config));
    const tasks = ["one", "two", "hang"].map((task) => ({ id: task, agent: "worker", task }));
    write("project/tasks.yaml", JSON.stringify({ tasks }));
    const cwd = join(root, "project");
    const result = await run([oma, "agent", "parallel", "tasks.yaml", "--session-id=s", "--timeout-seconds=5"], {
      cwd,
    });
    expect(result.code, result.output).toBe(124);

    const status = JSON.parse((await run([oma, "agent", "status", "s", "--json"], { cwd })).stdout);
    expect(status.tasks.filter(({ state }) => state === "completed").map(({ id }) => id)).toEqual(["one", "two"]);
    expect(() => process.kill(Number(readFileSync(join(cwd, "pid"), "utf8")), 0)).toThrow("ESRCH");
  }

  return { root, run, succeed, write, expectParallelWorks };
}
