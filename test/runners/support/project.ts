import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { Project } from "../../e2e/project";

/** A repository whose runner `far` is `runner`. Its session is `s`, and its one task is `t`. */
export class RemoteProject extends Project {
  /** A length of sleep that no other test uses, by which the task's processes are found wherever they run. */
  token = `9${randomInt(1e6, 1e7)}`;
  /** Leaves work, a daemon and a foreground process, and says so. */
  hang = `echo early >early.txt; setsid sleep ${this.token} & echo hanging; sleep ${this.token}`;
  /** Hangs unless the work of an attempt that hung is there. */
  hangOnce = `[ -e early.txt ] || { ${this.hang}; }; echo late >late.txt`;

  constructor(runner, { env = {}, config = {}, files = {} } = {}) {
    super({ ...config, runners: { far: runner }, session: { execution: { grace_seconds: 1 }, ...config.session } });
    Object.assign(this.env, env);
    for (const [name, content] of Object.entries({ "README.md": "hello\n", ...files })) this.write(name, content);
    this.initGit();
  }

  startTask(task, ...flags) {
    return this.startParallel([{ id: "t", runner: "far", backoff_seconds: 0, ...task }], ...flags);
  }

  runTask(task, ...flags) {
    return this.startTask(task, ...flags).done;
  }

  /** Returns once the task hangs, as its log at home shows. */
  async startHanging(task = {}, ...flags) {
    const oma = this.startTask({ run: this.hang, ...task }, ...flags);
    await expect.poll(() => this.log("1.command.log") || oma.output.stderr).toBe("hanging\n");
    await expect.poll(() => this.sleepers()).toHaveLength(2);
    return oma;
  }

  log(name) {
    const path = `.agents/state/executions/s/logs/t.${name}`;
    return this.has(path) ? this.read(path) : "";
  }

  /** A file in the task's worktree at home, if it is there. */
  work(name) {
    try {
      return readFileSync(`${this.events("worktree")[0].worktree.path}/${name}`, "utf8");
    } catch {
      return undefined;
    }
  }

  onBranch(name) {
    return this.git("show", `oma/s/t:${name}`);
  }

  sleepers() {
    return allProcesses().filter(({ command }) => command === `sleep ${this.token}`);
  }

  /** The task's processes, and all that have a job's name or marker in their command: clients, and remote omas. */
  remains() {
    const signs = this.events("remote-job").flatMap(({ name, marker }) => [name, marker]);
    return allProcesses().filter(({ command }) => [this.token, ...signs].some((sign) => command.includes(sign)));
  }
}

export function allProcesses() {
  const listing = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8", maxBuffer: 2 ** 28 });
  const rows = [...listing.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
  return rows.map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

/** Shows oma's messages when the code is wrong. */
export function expectExit({ code, stdout, stderr }, expected) {
  expect(code, stdout + stderr).toBe(expected);
}
