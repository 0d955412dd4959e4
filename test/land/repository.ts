import { expect } from "vitest";
import { Project } from "../e2e/project";

/** Notes each run of a check, outside the repository. */
export const COUNT = 'echo run >>"$P/../check-runs"';

/**
 * A repository on `main`. Its agent runs the first line of its prompt or, given a conflict, the variable RESOLVE.
 * Tasks are plain commands unless a test needs an agent.
 */
export class Repository extends Project {
  constructor(files = {}, config = {}) {
    super(config);
    this.program("shell-agent", 'IFS= read -r line; case $line in Merging*) line=$RESOLVE;; esac; eval "$line"');
    for (const [name, text] of Object.entries({ shared: "base\n", ...files })) this.write(name, text);
    this.initGit();
    this.first = this.tip();
  }

  /** Runs `{id: command}` or whole tasks in worktrees, and lands nothing. */
  async work(tasks, file = {}) {
    const list = Array.isArray(tasks) ? tasks : Object.entries(tasks).map(([id, run]) => ({ id, run }));
    const { code, stderr } = await this.parallel({ ...file, tasks: list }, "--isolation=worktree");
    expect(code, stderr).toBe(0);
  }

  async land(...words) {
    const { code, stderr, json } = await this.json("land", "s", "--json", ...words);
    const byId = (pick) => Object.fromEntries(json.tasks.map((task) => [task.id, pick(task)]));
    return { code, stderr, tasks: byId((task) => task), statuses: byId((task) => task.status) };
  }

  tip(branch = "main") {
    return this.git("rev-parse", branch);
  }

  /** The files that differ from the first commit. */
  landed(branch = "main") {
    return this.git("diff", "--name-only", this.first, branch).split("\n").filter(Boolean);
  }

  commit(name, text) {
    this.write(name, text);
    this.git("add", name);
    this.git("commit", "--quiet", "--message", name);
  }

  checkRuns() {
    return this.lines("../check-runs").length;
  }

  /** Those of oma's checkouts that git knows, and that are on no branch. */
  scratchCheckouts() {
    return this.git("worktree", "list").match(/detached HEAD/g) ?? [];
  }
}
