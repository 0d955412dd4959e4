import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";
import { expire } from "../support/sessions";

/** Shell lines for prompts and commands. `$P` is the project's folder, also from a worktree. */
export const hang = (flag = "started") => `setsid sleep 600 & touch "$P/${flag}"; sleep 600`;
export const waitFor = (flag) => `until [ -e "$P/${flag}" ]; do sleep 0.05; done`;
/** Hangs the first time, and succeeds after that. */
export const hangOnce = (flag = "started") => `[ -e "$P/${flag}" ] || { ${hang(flag)}; }`;

/** A sandbox whose default vendor, `shell`, runs the first line of its prompt. Its session is called `s`. */
export class Project extends Sandbox {
  constructor(config = {}) {
    super();
    this.env.P = this.dir;
    this.program("shell-agent", 'IFS= read -r line; eval "$line"');
    const vendors = { shell: { command: ["shell-agent"] }, ...config.vendors };
    this.config({ default_cli: "shell", ...config, vendors });
  }

  /** A Claude Code that runs the first line of its prompt. */
  withClaude(options = {}) {
    fakeClaude(this, { script: 'eval "$(head -n 1 "$P/call-$n.prompt")"', ...options });
    return this;
  }

  agent(...words) {
    return this.oma(["agent", ...words]);
  }

  async json(...words) {
    const { code, stdout, stderr } = await this.agent(...words);
    if (stdout === "") throw new Error(`exit ${code} without JSON: ${stderr}`);
    return { code, stderr, json: JSON.parse(stdout) };
  }

  startSpawn(prompt, ...flags) {
    return this.start(["agent", "spawn", "dev", prompt, "s", ...flags]);
  }

  spawnAgent(prompt, ...flags) {
    return this.startSpawn(prompt, ...flags).done;
  }

  /** `file` is a task file, or its list of tasks. */
  startParallel(file, ...flags) {
    const path = this.write("../tasks.yaml", Array.isArray(file) ? { tasks: file } : file);
    return this.start(["agent", "parallel", path, "--session-id", "s", ...flags]);
  }

  parallel(file, ...flags) {
    return this.startParallel(file, ...flags).done;
  }

  plan(...tasks) {
    this.write(".agents/results/plan-s.json", { tasks });
  }

  expire() {
    return expire(this, "s");
  }

  async task(id = "dev", session = "s") {
    return (await this.status(session)).tasks.find((task) => task.id === id);
  }

  async states(session = "s") {
    return Object.fromEntries((await this.status(session)).tasks.map(({ id, state }) => [id, state]));
  }

  events(type, session = "s") {
    return this.journal(session).filter((event) => event.type === type);
  }

  lines(name) {
    return this.has(name) ? this.read(name).split("\n").slice(0, -1) : [];
  }

  commands() {
    return this.processes().map(({ command }) => command);
  }
}
