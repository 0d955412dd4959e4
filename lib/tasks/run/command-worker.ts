import type { Command } from "../../process/command";
import type { Sharing } from "../../process/keeper";
import type { Stdio } from "../../process/protocol";
import { type Attempt, fileOf, runAttemptStep, unattended, workScope } from "./attempt";
import { type Failure, judgeStep, type Verdict } from "./verdict";
import type { Worker } from "./worker";

/** For a command whose input and output do not go the usual way, to its log. */
export interface Wiring {
  stdio(log: string): Stdio;
  sharing?: Sharing;
}

export class CommandWorker implements Worker {
  constructor(
    readonly command: Command,
    readonly wiring: Wiring = { stdio: unattended },
  ) {}

  async work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const stdio = this.wiring.stdio(fileOf(attempt, "command.log"));
    const env = { OMA_ATTEMPT: String(attempt.number), OMA_LAST_FAILURE_LOG: lastFailure?.log };
    const step = { kind: "command", command: this.command, env, stdio, sharing: this.wiring.sharing } as const;
    return judgeStep(await runAttemptStep(attempt, step, workScope(attempt)), "the command", stdio.stdout);
  }
}
