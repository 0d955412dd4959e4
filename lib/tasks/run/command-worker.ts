import type { Command } from "../../process/command";
import type { Sharing } from "../../process/keeper";
import type { Stdio } from "../../process/protocol";
import { maxLogBytes, sizeOf } from "../../session/logs";
import type { StepHooks } from "../../session/step";
import { type Attempt, fileOf, runAttemptStep, unattended, workScope } from "./attempt";
import { type Failure, failedBy, judgeStep, type Verdict } from "./verdict";
import type { Worker } from "./worker";

/** For a command whose input and output do not go the usual way, to its log. */
export interface Wiring extends StepHooks {
  stdio(log: string): Stdio;
  sharing?: Sharing;
  /** See `Stdio`. */
  replay?: string;
}

export class CommandWorker implements Worker {
  constructor(
    readonly command: Command,
    readonly wiring: Wiring = { stdio: unattended },
  ) {}

  async work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const { sharing, replay, onLaunch, catchUp } = this.wiring;
    if (replay && sizeOf(replay) > maxLogBytes(attempt.spec.maxLogMb)) {
      return failedBy("there is no retry, because the input could not be saved for one: see max_log_mb, and the disk");
    }
    const stdio = { ...this.wiring.stdio(fileOf(attempt, "command.log")), replay };
    const env = { OMA_ATTEMPT: String(attempt.number), OMA_LAST_FAILURE_LOG: lastFailure?.log };
    const step = { kind: "command", command: this.command, env, stdio, sharing, onLaunch, catchUp } as const;
    return judgeStep(await runAttemptStep(attempt, step, workScope(attempt)), "the command", stdio.stdout);
  }
}
