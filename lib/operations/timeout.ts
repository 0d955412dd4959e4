// GNU timeout's rules, on top of `run`. docs/timeout.md lists where the two differ.
import { constants } from "node:os";
import { LIMITS } from "../config/limits";
import { EXIT } from "../errors";
import type { Sharing } from "../process/keeper";
import type { TreeSignal } from "../process/protocol";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import type { RunningTree } from "../session/step";
import type { Observer } from "./observer";
import { type Connection, type RunOutcome, runCommand } from "./run";

/** Windows has no SIGALRM, and `undefined` would equal every signal that is absent. */
const { SIGALRM = Number.NaN, SIGINT, SIGKILL, SIGTERM } = constants.signals;

export interface TimeoutRequest extends Pick<OpenRequest, "site"> {
  argv: string[];
  sharing: Sharing;
  /** 0 for no limit. */
  seconds: number;
  /** 0 for the usual grace. */
  killAfterSeconds: number;
  signal: TreeSignal;
  preserveStatus: boolean;
  onSend?(signal: number): void;
}

export interface TimeoutOutcome extends RunOutcome {
  /** The command died of this signal in good time, and so should oma. */
  fatalSignal?: number;
}

/** One run of `oma timeout`. Its duration bounds its own command, and leaves a shared session's deadline alone. */
export class TimedCommand {
  #session?: Session;
  #tree?: RunningTree;
  /** The signal to oma that began the stop. */
  #stoppedBy?: number;

  constructor(readonly request: TimeoutRequest) {}

  async run(observer: Observer): Promise<TimeoutOutcome> {
    const { site, argv, seconds, killAfterSeconds } = this.request;
    const options = { attempt_timeout_seconds: seconds > 0 && seconds <= LIMITS.seconds ? seconds : undefined };
    const graceSeconds = killAfterSeconds > 0 ? Math.min(killAfterSeconds, LIMITS.seconds) : undefined;
    const connect = async (session: Session): Promise<Connection> => this.#connect(session);
    const outcome = await runCommand({ site, command: "timeout", graceSeconds, argv, options, connect }, observer);
    // Survivors, or a journal that cannot be written, are oma's own failure.
    return outcome.verdict?.exitCode === outcome.exitCode ? this.#judge(outcome) : outcome;
  }

  /** Passes on a signal that oma has received. False if the command has not been started. */
  receive(number: number, { hasReachedCommand }: { hasReachedCommand: boolean }): boolean {
    const [session, tree] = [this.#session, this.#tree];
    if (!session || !tree) return false;
    if (tree.ending) {
      // Only leftovers remain, and those are being stopped.
      session.trees.skipsGrace ||= number === SIGINT && tree.stopping.isOpen;
      return true;
    }
    const { signal, killAfterSeconds, onSend } = this.request;
    const passed = number === SIGALRM ? signal : { ...signal, number: hasReachedCommand ? 0 : number };
    const beginsStop = number === SIGALRM || number === SIGTERM || killAfterSeconds > 0;
    if (beginsStop && !session.scope.stop && !tree.stopping.isOpen) {
      this.#stoppedBy = number;
      tree.stopWith(passed);
      session.interrupt(`oma received signal ${number}`, 128 + number);
    } else if (passed.number !== 0 && !(number === SIGTERM && session.isNested)) {
      // An enclosing oma has asked the keeper as well, and a process is to get one TERM.
      onSend?.(passed.number);
      tree.signal(passed);
    }
    return true;
  }

  #connect(session: Session): Connection {
    const { sharing, signal, onSend } = this.request;
    this.#session = session;
    const onLaunch = (tree: RunningTree): void => {
      this.#tree = tree;
      tree.stopWith(signal);
      void tree.stopping.opened.then(() => {
        if (tree.ending?.wasStopped !== false) onSend?.(this.#firstSignal);
      });
    };
    return { sharing, stdio: () => ({}), onLaunch };
  }

  get #firstSignal(): number {
    return this.#stoppedBy === undefined || this.#stoppedBy === SIGALRM ? this.request.signal.number : this.#stoppedBy;
  }

  #judge(outcome: RunOutcome): TimeoutOutcome {
    const { signal, killAfterSeconds, preserveStatus, onSend } = this.request;
    const { stop } = outcome.verdict ?? {};
    const ending = this.#tree?.ending;
    // An enclosing oma reports its own deadline.
    const isEnclosingTimeout = stop?.reason === "timeout" && this.#session?.isNested;
    const isOwnTimeout = stop?.reason === "attempt-timeout" || this.#stoppedBy === SIGALRM || isEnclosingTimeout;
    const wasKilled = ending?.wasStopped === true && ending.signal === SIGKILL;
    if (wasKilled && this.#firstSignal !== SIGKILL) onSend?.(SIGKILL);

    if (isOwnTimeout) {
      // A duration may be over before the command has started.
      const status = !ending || ending.error ? 128 + signal.number : ending.exitCode;
      const showsKill = status === 128 + SIGKILL && (killAfterSeconds > 0 || signal.number === SIGKILL);
      return { exitCode: preserveStatus || showsKill ? status : EXIT.timeout, checkOutput: "" };
    }
    const isOmasOwnEnd = !ending || ending.error !== undefined || (stop !== undefined && this.#stoppedBy === undefined);
    return isOmasOwnEnd ? outcome : { exitCode: ending.exitCode, fatalSignal: ending.signal, checkOutput: "" };
  }
}
