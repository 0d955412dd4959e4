import { spawn, spawnSync } from "node:child_process";
import { closeSync, mkdirSync, mkdtempSync, openSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const SESSION = "s";
const OMA = join(__dirname, "../../bin/oma.js");

/** An oma command that the round started. Times are epoch milliseconds. */
export interface Launched {
  id: string;
  words: string[];
  log: string;
  at: number;
  /** The workloads that its exit code 0 vouches for. */
  vouchesFor: string[];
  /** What its `--deadline` says. */
  deadline?: number;
  exit?: { at: number; code: number | null };
}

/** A round's folder: a project, a home, and the output of every command. */
export class Stage {
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  readonly commands: Launched[] = [];

  constructor(
    seed: number,
    readonly isRepository: boolean,
  ) {
    this.folder = mkdtempSync(join(tmpdir(), `oma-chaos-${seed}-`));
    for (const name of ["project/.agents", "bin", "locks", "home"]) mkdirSync(this.path(name), { recursive: true });
    for (const name of ["workload", "claude"]) symlinkSync(join(__dirname, "workload.sh"), this.path(`bin/${name}`));
    writeFileSync(this.path("ledger"), "");
    this.env = {
      PATH: `${this.path("bin")}:/usr/bin:/bin`,
      HOME: this.path("home"),
      TMPDIR: this.path("home"),
      XDG_STATE_HOME: this.path("home"),
      CHAOS_ROUND: this.folder,
      CHAOS_NODE: process.execPath,
      CHAOS_OMA: OMA,
    };
    writeFileSync(this.path("checked"), "");
    if (!isRepository) return;
    writeFileSync(this.path("home/.gitconfig"), "[user]\nname = chaos\nemail = chaos@localhost\n");
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("commit", "--quiet", "--allow-empty", "--message=first");
  }

  /** The lines that git prints in the project; none if it fails. */
  git(...words: string[]): string[] {
    const { stdout } = spawnSync("git", words, { cwd: this.path("project"), env: this.env, encoding: "utf8" });
    return stdout.split("\n").filter(Boolean);
  }

  get stateFolder(): string {
    return this.path(this.isRepository ? "project/.git/oma" : "project/.agents/state");
  }

  get stores(): string[] {
    return [join(this.stateFolder, "executions"), this.path("home/oma/executions")];
  }

  get journal(): string {
    return join(this.stateFolder, "executions", SESSION, "journal.jsonl");
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  launch(words: string[], facts: Partial<Launched> = {}): Launched {
    const id = `c${this.commands.length}`;
    const command: Launched = { id, words, log: this.path(`${id}.log`), at: Date.now(), vouchesFor: [], ...facts };
    const log = openSync(command.log, "a");
    const env = { ...this.env, CHAOS_COMMAND: id };
    const child = spawn(process.execPath, [OMA, ...words], {
      cwd: this.path("project"),
      env,
      stdio: ["ignore", log, log],
    });
    child.on("exit", (code) => Object.assign(command, { exit: { at: Date.now(), code } }));
    closeSync(log);
    this.commands.push(command);
    return command;
  }
}
