// Programs that oma talks to through pipes: the engines' clients, and git. A keeper connects its command only to files.
import { type ChildProcess, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { EXIT, errorMessage, OmaError } from "../errors";
import type { Variables } from "../process/environment";
import { ownChildren } from "../process/own-children";
import { findProgram } from "../process/program";

const IS_WINDOWS = process.platform === "win32";
const STDERR_TAIL_LENGTH = 4096;
const COMPLAINT_LINES = 3;
const KILL_AFTER_MS = 1000;
/** A daemon that the program has started, such as ssh's connection sharing, may hold its pipes open for good. */
const PIPE_PATIENCE_MS = 500;

/**
 * Descriptor 3 closes when oma dies, and the shell then ends its own process group, after `$0` seconds. Windows needs
 * no such shell, because Node puts its children in a job that ends with it. The trap comes after the fork, or the
 * watcher could inherit it, and miss its own end.
 */
const TETHER = `{ read -r _ <&3; sleep "$0"; kill 0; } </dev/null >/dev/null 2>&1 &
trap : TERM
"$@" 3<&-
code=$?; exec 2>/dev/null; kill 0; wait; exit $code`;

export interface TetheredCall {
  argv: string[];
  cwd: string;
  variables: Variables;
  /** How long the program may outlive a killed oma, to finish by itself. */
  lingerMs?: number;
}

/** A program that ends when oma does. It has a process group of its own, so Ctrl-C does not cut an orderly stop short. */
export class Tethered {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly pid: number;
  readonly exitCode: Promise<number>;
  readonly #child: ChildProcess;
  #stderr = "";
  #hasExited = false;

  constructor({ argv: [name = "", ...words], cwd, variables, lingerMs = 0 }: TetheredCall) {
    const program = findProgram(name, cwd, variables);
    const options = { cwd, env: variables, windowsHide: true };
    const tether = ["-c", TETHER, String(Math.ceil(lingerMs / 1000)), program, ...words];
    const child = IS_WINDOWS
      ? spawn(program, words, options)
      : spawn("/bin/sh", tether, { ...options, detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] });
    this.#child = child;
    this.pid = child.pid ?? 0;
    this.exitCode = this.#awaitExit();
    if (!child.pid || !child.stdin || !child.stdout) throw new OmaError(`cannot start ${name}`);
    ownChildren.add(child.pid);
    // A program that has stopped reading says why by its exit.
    this.stdin = child.stdin.on("error", () => {});
    this.stdout = child.stdout;
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL_LENGTH);
    });
  }

  /** The last lines of its stderr, as one line. */
  get complaint(): string {
    const lines = this.#stderr.split(/[\r\n]+/).map((line) => line.trim());
    return lines.filter(Boolean).slice(-COMPLAINT_LINES).join("; ");
  }

  async stop(): Promise<void> {
    this.#signal("SIGTERM");
    const timer = setTimeout(() => this.#signal("SIGKILL"), KILL_AFTER_MS);
    await this.exitCode;
    clearTimeout(timer);
  }

  /** Until Node has reported the exit, the child is not reaped, so its PID and its group cannot be a stranger's. */
  #signal(signal: NodeJS.Signals): void {
    if (this.#hasExited) return;
    try {
      process.kill(IS_WINDOWS ? this.pid : -this.pid, signal);
    } catch {
      // It has exited meanwhile.
    }
  }

  #awaitExit(): Promise<number> {
    const child = this.#child;
    return new Promise((resolve) => {
      child.on("error", (error) => {
        this.#stderr = errorMessage(error);
        this.#hasExited = true;
        resolve(EXIT.error);
      });
      child.on("exit", (code) => {
        this.#hasExited = true;
        ownChildren.delete(this.pid);
        child.stdio[3]?.destroy();
        const timer = setTimeout(() => resolve(code ?? EXIT.error), PIPE_PATIENCE_MS);
        child.on("close", () => {
          clearTimeout(timer);
          resolve(code ?? EXIT.error);
        });
      });
    });
  }
}

export function isInstalled(program: string, { cwd, variables }: Pick<TetheredCall, "cwd" | "variables">): boolean {
  try {
    findProgram(program, cwd, variables);
    return true;
  } catch {
    return false;
  }
}
