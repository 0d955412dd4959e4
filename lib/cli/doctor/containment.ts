// Runs a tree that tries to escape under a real `oma run`, ends it in each way, and asks the OS what is left.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OmaError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";
import { identify, isAlive, kill } from "../../process/identity";
import type { Identity } from "../../process/native";
import { pollUntil } from "../../process/wait";
import { type Finding, findOut } from "./finding";

const START_PATIENCE_MS = 30_000;
const STOP_PATIENCE_MS = 10_000;

/** The daemon is an orphan in a session of its own, has no environment, and ignores TERM. It gives up after a minute. */
const ESCAPE_ARTIST = `
const fs = require("node:fs");
const detach = (role) => require("node:child_process")
  .spawn(process.execPath, [__filename, role], { detached: true, stdio: "ignore", env: {}, windowsHide: true }).unref();
setTimeout(process.exit, 60000).unref();
({
  command() {
    detach("launcher");
    setInterval(() => fs.existsSync("exit") && process.exit(), 10);
  },
  launcher: () => detach("daemon"),
  daemon() {
    process.on("SIGTERM", () => {});
    fs.writeFileSync("pid.new", String(process.pid));
    fs.renameSync("pid.new", "pid");
    setInterval(() => {}, 1000);
  },
})[process.argv[2]]();
`;

interface Ending {
  name: string;
  when: string;
  bringAbout(trial: Trial, oma: ChildProcess): void;
}

const ENDINGS: Ending[] = [
  { name: "on exit", when: "its command exited", bringAbout: (trial) => writeFileSync(trial.path("exit"), "") },
  {
    name: "on deadline",
    when: "the deadline passed",
    // Set only now, so that a slow machine has time to start the daemon.
    bringAbout: (trial) => trial.run(["--timeout-seconds", "0.001"], ["--version"]),
  },
  { name: "on crash", when: "oma was killed", bringAbout: (_trial, oma) => oma.kill("SIGKILL") },
];

export function tryContainment(): Promise<Finding[]> {
  return Promise.all(ENDINGS.map((ending) => findOut(ending.name, () => tryEnding(ending))));
}

async function tryEnding({ when, bringAbout }: Ending): Promise<string> {
  const trial = new Trial();
  try {
    writeFileSync(trial.path("escape.cjs"), ESCAPE_ARTIST);
    const oma = trial.run([], ["escape.cjs", "command"]);
    const daemon = await trial.awaitDaemon(oma);
    bringAbout(trial, oma);
    if (await pollUntil(() => !isAlive(daemon), STOP_PATIENCE_MS)) return `a detached daemon was stopped when ${when}`;
    kill(daemon);
    throw new OmaError(`a detached daemon went on running after ${when}`);
  } finally {
    await trial.end();
  }
}

/** A project and a session of its own, so that neither the user's config nor an enclosing session has a say. */
class Trial {
  readonly #folder = mkdtempSync(join(tmpdir(), "oma-doctor-"));
  readonly #commands = new Map<ChildProcess, Promise<unknown>>();
  #complaints = "";

  path(name: string): string {
    return join(this.#folder, name);
  }

  run(flags: string[], nodeArguments: string[]): ChildProcess {
    const session = ["--project-root", ".", "--session-id", "trial", "--grace-seconds", "0.1"];
    const words = [join(PACKAGE_ROOT, "bin/oma.js"), "run", ...session, ...flags, "--", process.execPath];
    const oma = spawn(process.execPath, [...words, ...nodeArguments], {
      cwd: this.#folder,
      env: { ...process.env, OMA_EXECUTION_DEADLINE: undefined, OMA_EXECUTION_STATE: undefined },
      stdio: ["ignore", "ignore", "pipe"],
      windowsHide: true,
    });
    oma.stderr.setEncoding("utf8").on("data", (text) => {
      this.#complaints += text;
    });
    this.#commands.set(
      oma,
      once(oma, "exit").catch((error) => (this.#complaints += error.message)),
    );
    return oma;
  }

  async awaitDaemon(oma: ChildProcess): Promise<Identity> {
    const file = this.path("pid");
    await pollUntil(() => existsSync(file) || (oma.exitCode !== null && this.#complaints !== ""), START_PATIENCE_MS);
    const daemon = existsSync(file) ? identify(Number(readFileSync(file, "utf8"))) : undefined;
    if (!daemon) throw new OmaError(`the trial did not start\n${this.#complaints}`);
    return daemon;
  }

  async end(): Promise<void> {
    for (const oma of this.#commands.keys()) oma.kill("SIGKILL");
    await Promise.all(this.#commands.values());
    // Windows refuses while a process that is exiting still has the folder as its own.
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
