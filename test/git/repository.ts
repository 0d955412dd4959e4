import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../e2e/project";

/** A project in git, whose one task `t` runs in a worktree. Its user has a name, so that tasks can commit. */
export class Repository extends Project {
  constructor(files = {}) {
    super();
    this.write("../home/.gitconfig", '[user]\nname = t\nemail = t@localhost\n[protocol "file"]\nallow = always\n');
    for (const [name, content] of Object.entries({ "a.txt": "one\n", ...files })) this.write(name, content);
    this.initGit();
  }

  startTask(task) {
    return this.startParallel([{ id: "t", isolation: "worktree", ...task }]);
  }

  /** Gives the task's status, and what oma said. */
  async run(task) {
    const { stderr } = await this.startTask(task).done;
    return { ...(await this.task("t")), stderr };
  }

  changedOn(ref = "oma/s/t") {
    return this.git("diff", "--name-only", "--no-renames", "-z", "main", ref).split("\0").filter(Boolean);
  }

  /** Why the session stays, or "deleted". */
  async prune() {
    const [{ reason, action }] = (await this.json("prune", "s", "--json")).json.sessions;
    return reason ?? action;
  }

  async mergeAndPrune() {
    this.git("merge", "--quiet", "oma/s/t");
    return this.prune();
  }

  async addSubmodule() {
    const script = `git init -q ../lib; cd ../lib; echo old >code; git add -A; git commit -qm lib; cd "$P"
      git submodule -q add "$P/../lib" lib; git commit -qm submodule`;
    await this.sh(script);
  }
}

export const readIn = ({ path }, name) => readFileSync(join(path, name), "utf8");
