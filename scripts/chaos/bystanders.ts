import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { readProc } from "./processes";

const LAST_PID = "/proc/sys/kernel/ns_last_pid";

/** With every signal blocked, any that is sent stays pending for /proc to show. KILL and STOP show in its state. */
export const BYSTANDER = ["env", "--block-signal", "sleep", "900"] as const;

/** Processes that oma must never signal. */
export class Bystanders {
  readonly pids = new Set<number>();

  /** One in the process group of the oma commands, and one whose marker is another oma's. */
  constructor(readonly env: NodeJS.ProcessEnv) {
    this.#start(env, { detached: false });
    this.#start({ ...env, OMA_EXECUTION_OWNER: "0123456789abcdef" }, { detached: true });
  }

  /** Gives each free PID to a bystander, which also leads the session and the group of that number. */
  takeOver(pids: number[]): number {
    const last = readFileSync(LAST_PID, "utf8");
    const taken = pids
      .filter((pid) => !existsSync(`/proc/${pid}`))
      .filter((pid) => {
        writeFileSync(LAST_PID, String(pid - 1));
        return this.#start(this.env, { detached: true }) === pid;
      });
    writeFileSync(LAST_PID, String(Number(last) + 100));
    return taken.length;
  }

  findSignalled(): string[] {
    return [...this.pids].flatMap((pid) => {
      const status = readProc(pid, "status");
      if (!/^State:\s+[RSD]/m.test(status)) return [`${pid} was killed or stopped`];
      const [pending] = /^(SigPnd|ShdPnd):\s+0*[1-9a-f].*/m.exec(status) ?? [];
      return pending ? [`${pid} has ${pending}`] : [];
    });
  }

  #start(env: NodeJS.ProcessEnv, { detached }: { detached: boolean }): number {
    const [program, ...words] = BYSTANDER;
    const { pid } = spawn(program, words, { env, detached, stdio: "ignore" });
    if (pid === undefined) throw new Error("cannot start a bystander");
    this.pids.add(pid);
    return pid;
  }
}
