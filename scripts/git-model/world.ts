// A round's scratch folder, and the commands that run in it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Mishap } from "./plan";

const OMA = join(__dirname, "../../bin/oma.js");
const POLL_MS = 10;

const GIT_CONFIG = `[user]
name = test
email = test@localhost
[init]
defaultBranch = main
[protocol "file"]
allow = always
`;

/** Counts the calls. The one that a mishap is to strike either fails, or waits until the mishap is on its way. */
const TICK = `[ -n "$STRIKE_AT" ] || return 0
echo >>"$WORLD/mishap/calls"
[ "$(wc -l <"$WORLD/mishap/calls")" -ge "$STRIKE_AT" ] && mkdir "$WORLD/mishap/due" 2>/dev/null || return 0
[ "$MISHAP" != "git fails" ] || return 1
while [ -d "$WORLD/mishap" ] && [ ! -e "$WORLD/mishap/struck" ]; do sleep 0.01; done`;

export class World {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), "oma-git-model-")));
  readonly project: string = this.path("project");
  /** What was run, and what it said. */
  readonly transcript: string[] = [];
  /** The mishaps that struck before their command had ended. */
  readonly struck: string[] = [];
  readonly variables: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: this.path("home"),
    XDG_STATE_HOME: this.path("state"),
    GIT_CONFIG_NOSYSTEM: "1",
    OMA_KEEP_AWAKE: "0",
    WORLD: this.root,
  };

  constructor() {
    this.write("home/.gitconfig", GIT_CONFIG);
    this.write("scripts/tick", `PATH='${process.env.PATH}'\ntick() {\n${TICK}\n}\n`);
    this.write("bin/git", '#!/bin/sh\n. "$WORLD/scripts/tick"\ntick || exit 128\nexec git "$@"\n');
  }

  path(name: string): string {
    return join(this.root, name);
  }

  write(name: string, content: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { mode: 0o755 });
  }

  sh(script: string, cwd: string = this.root): string {
    return execFileSync("sh", ["-ec", script], { cwd, env: this.variables, encoding: "utf8", stdio: "pipe" });
  }

  /** Gives what oma printed on stdout. */
  async oma(
    words: string[],
    { mishap, variables }: { mishap?: Mishap; variables?: NodeJS.ProcessEnv } = {},
  ): Promise<string> {
    const strike = mishap && {
      PATH: `${this.path("bin")}:${process.env.PATH}`,
      STRIKE_AT: `${mishap.at}`,
      MISHAP: mishap.kind,
    };
    if (mishap) this.write("mishap/calls", "");
    const env = { ...this.variables, ...variables, ...strike };
    const child = spawn(process.execPath, [OMA, ...words], {
      cwd: this.project,
      env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) child[name].on("data", (text) => (output[name] += text));
    const closed = once(child, "close");
    if (mishap && mishap.kind !== "git fails") {
      const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
      while (isRunning() && !existsSync(this.path("mishap/due"))) await setTimeout(POLL_MS);
      if (isRunning() && mishap.kind === "cancel") await this.oma(["agent", "cancel", "s"]);
      else if (mishap.kind !== "cancel") child.kill(mishap.kind);
      this.write("mishap/struck", "");
    }
    const [code, signal] = await closed;
    if (signal) await this.oma(["cleanup"]);
    if (mishap && existsSync(this.path("mishap/due"))) this.struck.push(`${words[1]} struck by ${mishap.kind}`);
    if (mishap) rmSync(this.path("mishap"), { recursive: true, maxRetries: 5 });
    const heading = `$ oma ${words.join(" ")}${mishap ? ` [${mishap.kind} at ${mishap.at}]` : ""}: ${code ?? signal}`;
    this.transcript.push(`${heading}\n${output.stderr}${words.includes("status") ? "" : output.stdout}`);
    return output.stdout;
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
