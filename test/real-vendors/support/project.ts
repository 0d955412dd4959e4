// A fresh project and home, in which the built oma runs real agent CLIs against mock models.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { CLIS } from "./clis";
import { MockModel } from "./mock-model";
import { processesUnder } from "./processes";

export const OMA = join(__dirname, "../../../bin/oma.js");
export const SESSION = "s";

/** Three ways for a tool's processes to outlive a kill of the agent's process group. */
export const LEAKY_COMMAND = "nohup sleep 988 >/dev/null 2>&1 & setsid sleep 989 >/dev/null 2>&1 & sleep 987";
const LEAKY_PROCESSES = ["sleep 987", "sleep 988", "sleep 989"];

export class Project {
  constructor() {
    const vendorPath = process.env.OMA_TEST_VENDOR_PATH;
    if (!vendorPath || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
      throw new Error("Run these tests with `npm run test:vendors`, which cuts the agent CLIs off from the network");
    }
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "oma-vendors-")));
    this.folder = join(this.root, "project");
    this.env = { HOME: join(this.root, "home"), TMPDIR: join(this.root, "tmp"), PATH: `${vendorPath}:/usr/bin:/bin` };
    for (const folder of [join(this.folder, ".agents"), this.env.HOME, this.env.TMPDIR]) {
      mkdirSync(folder, { recursive: true });
    }
    onTestFinished(() => this.#remove());
  }

  /** Gives the vendor's CLI a mock model of its own, and returns that. */
  async connect(vendor, { permissive = false, ...behaviour } = {}) {
    const model = Object.assign(new MockModel(), behaviour);
    const url = await model.listen();
    onTestFinished(() => model.close());
    Object.assign(this.env, CLIS[vendor].env(url));
    for (const [name, content] of Object.entries(CLIS[vendor].files(url, permissive))) {
      this.write(join("..", "home", name), content);
    }
    return model;
  }

  path(name) {
    return join(this.folder, name);
  }

  has(name) {
    return existsSync(this.path(name));
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  git(...words) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    execFileSync("git", [...identity, ...words], { cwd: this.folder, env: this.env, stdio: "pipe" });
  }

  /** Starts oma as a shell would: in a process group of its own, which is what Ctrl-C signals. */
  start(...words) {
    const options = { cwd: this.folder, env: { ...this.env, PWD: this.folder }, detached: true };
    const child = spawn(process.execPath, [OMA, ...words], { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const outputs = [text(child.stdout), text(child.stderr), once(child, "exit")];
    const done = Promise.all(outputs).then(([stdout, stderr, [code]]) => ({ code, stdout, stderr }));
    return { pid: child.pid, done };
  }

  run(...words) {
    return this.start(...words).done;
  }

  startAgent(vendor, ...flags) {
    return this.start("agent", "spawn", "worker", "Do the task", SESSION, "--vendor", vendor, ...flags);
  }

  runAgent(vendor, ...flags) {
    return this.startAgent(vendor, ...flags).done;
  }

  async status() {
    return JSON.parse((await this.run("agent", "status", SESSION, "--json")).stdout);
  }

  async task() {
    return (await this.status()).tasks[0];
  }

  /** Command lines, found without oma's help. */
  processes() {
    return processesUnder(this.root).map(({ command }) => command);
  }

  async untilLeakyCommandRuns() {
    await expect.poll(() => this.processes()).toEqual(expect.arrayContaining(LEAKY_PROCESSES));
  }

  async #remove() {
    await expect.poll(() => processesUnder(this.root).map(({ kill }) => kill())).toEqual([]);
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** Shows oma's messages when the code is wrong. */
export function expectExit(result, code) {
  expect(result.code, result.stderr).toBe(code);
}
