import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { processesIn } from "./processes";

export const OMA = join(__dirname, "../../bin/oma.js");
export const FIXTURES = join(__dirname, "../fixtures");

/** A scratch project with its own home and state folder. What runs in it is killed when the test ends. Not for Windows. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "oma-test-")));
  dir = join(this.root, "project");
  /** Its bin/ comes first on PATH, and holds `oma`. */
  env = {
    PATH: `${this.root}/bin:${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: join(this.root, "home"),
    TMPDIR: join(this.root, "tmp"),
    XDG_STATE_HOME: join(this.root, "state"),
    GIT_CONFIG_NOSYSTEM: "1",
    OMA_KEEP_AWAKE: "0",
    TEST_SANDBOX: this.root,
  };

  constructor() {
    for (const folder of [join(this.dir, ".agents"), this.env.HOME, this.env.TMPDIR])
      mkdirSync(folder, { recursive: true });
    this.program("oma", `exec "${process.execPath}" "${OMA}" "$@"`);
    onTestFinished(() => this.#destroy());
  }

  path(name) {
    return join(this.dir, name);
  }

  /** Anything but text is written as JSON, which is YAML too. */
  write(name, content, mode = 0o644) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(this.path(name), isText ? content : JSON.stringify(content), { mode });
    return this.path(name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return existsSync(this.path(name));
  }

  /** Resolves once these files exist. */
  async until(...names) {
    await expect.poll(() => names.filter((name) => !this.has(name))).toEqual([]);
  }

  config(content) {
    this.write(".agents/oma-config.yaml", content);
  }

  /** Puts a shell script on PATH. */
  program(name, script) {
    this.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  }

  git(...words) {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
    return execFileSync("git", [...identity, ...words], { cwd: this.dir, env: this.env, encoding: "utf8" }).trim();
  }

  /** Makes the project a repository, with all its files in one commit. */
  initGit() {
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message=first");
  }

  /** Starts any program, in a session of its own. `exited` gives the code; `done` also waits for the output to end. */
  spawn([program, ...words], { env = {}, cwd = ".", input = "" } = {}) {
    const child = spawn(program, words, { cwd: this.path(cwd), env: { ...this.env, ...env }, detached: true });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    const ending = (event) =>
      new Promise((done) => child.on(event, (code, signal) => done(code ?? 128 + constants.signals[signal])));
    const done = ending("close").then((code) => ({ code, ...output }));
    return {
      pid: child.pid,
      stdin: child.stdin,
      output,
      exited: ending("exit"),
      done,
      kill: (signal) => child.kill(signal),
    };
  }

  start(words, options = {}) {
    return this.spawn([process.execPath, OMA, ...words], options);
  }

  oma(words, options = {}) {
    return this.start(words, options).done;
  }

  sh(script, options = {}) {
    return this.spawn(["bash", "-c", script], options).done;
  }

  async status(session) {
    return JSON.parse((await this.oma(["agent", "status", session, "--json"])).stdout);
  }

  journalPath(session) {
    return this.path(`.agents/state/executions/${session}/journal.jsonl`);
  }

  journal(session) {
    const lines = readFileSync(this.journalPath(session), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** The living processes that descend from this sandbox: they have its variable, or work in its folder. */
  processes() {
    return processesIn(this.root);
  }

  async #destroy() {
    const killAll = () =>
      this.processes().filter(({ pid }) => {
        try {
          return process.kill(pid, "SIGKILL");
        } catch {
          return false;
        }
      });
    while (killAll().length > 0) await new Promise(setImmediate);
    try {
      rmSync(this.root, { recursive: true, force: true });
    } catch {
      // The test has taken permissions away.
      execFileSync("chmod", ["-R", "u+rwx", this.root]);
      rmSync(this.root, { recursive: true, force: true });
    }
  }
}
