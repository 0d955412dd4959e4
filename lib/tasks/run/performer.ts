import type { Stop } from "../../journal/stops";
import { nameInSession } from "../../session/logs";
import type { Attempt } from "./attempt";
import { runChecks } from "./checks";
import type { WorkspaceSetups } from "./setup";
import { StallWatch } from "./stall";
import { COMPLETED, type Failure, type Setback, type Verdict } from "./verdict";
import type { Worker } from "./worker";
import type { Workplace } from "./workplace";

/** Carries out a task's attempts, on this machine or on another. */
export interface Performer {
  /** The file that holds the latest final answer. */
  readonly answer?: string;
  /** Why the next attempt would not be admitted, so that no worktree, setup or back-off is spent on it. */
  foreseeRefusal(): Stop | undefined;
  perform(attempt: Attempt, lastFailure?: Failure): Promise<Verdict>;
  /** Called once no attempt will follow, before the work is committed. It never throws. */
  finish?(): Promise<void>;
}

interface LocalParts extends Pick<Attempt, "session" | "spec"> {
  worker: Worker;
  workplace: Workplace;
  setups: WorkspaceSetups;
}

/** Setup > agent or command > checks, on this machine. */
export class LocalPerformer implements Performer {
  readonly #parts: LocalParts;
  readonly #stalls: StallWatch;
  #isFirstAttempt = true;

  constructor(parts: LocalParts) {
    this.#parts = parts;
    this.#stalls = new StallWatch(parts.spec);
  }

  get answer(): string | undefined {
    return this.#parts.worker.answer;
  }

  /** An earlier command's work succeeded, so only the checks are left to do. */
  get #isWorkDone(): boolean {
    const { session, spec } = this.#parts;
    return this.#isFirstAttempt && session.state.tasks.get(spec.id)?.worked !== undefined;
  }

  foreseeRefusal(): Stop | undefined {
    return this.#isWorkDone ? undefined : this.#parts.worker.foreseeRefusal?.(this.#parts.session);
  }

  async perform(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const { spec, workplace, setups } = this.#parts;
    await workplace.beforeAttempt?.();
    const setup = spec.setup === undefined ? COMPLETED : await workplace.besideWork(() => setups.ensure(attempt));
    if (setup.outcome !== "completed") return { ...setup, cause: setup.cause === "exit" ? "setup" : setup.cause };

    const work = this.#isWorkDone
      ? COMPLETED
      : await this.#stalls.around(attempt, () => this.#work(attempt, lastFailure));
    this.#isFirstAttempt = false;
    return this.#stalls.judge(await this.#check(attempt, work));
  }

  async #work(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    const { session, spec, worker } = this.#parts;
    const work = await worker.work(attempt, lastFailure);
    // For a command, the end of its tree says as much.
    if (work.outcome === "completed" && spec.run === undefined) {
      const answer = nameInSession(session.folder, worker.answer);
      session.ledger.record({ type: "worked", skippable: true, task: spec.id, answer });
    }
    return isCutOffByReserve(work) ? { ...work, outcome: "partial" } : work;
  }

  /** The checks have the last word on work in which calls were denied. Work that was cut off stays partial. */
  async #check(attempt: Attempt, work: Verdict): Promise<Verdict> {
    const isCheckable = work.outcome === "completed" || work.cause === "denied" || isCutOffByReserve(work);
    if (!isCheckable || !attempt.spec.checks?.length) return work;

    const checked = await this.#parts.workplace.besideWork(() => runChecks(attempt));
    if (work.outcome === "completed") return checked.outcome === "completed" ? work : checked;
    if (checked.outcome === "completed") {
      return work.cause === "denied"
        ? { ...checked, reason: work.reason }
        : { ...work, reason: `${work.reason}; they passed` };
    }
    if (checked.next === "give-up" && checked.stop) return checked;
    const next = work.cause === "denied" ? checked.next : "give-up";
    return { ...work, reason: `${checked.reason}; ${work.reason}`, log: checked.log, cause: "check", next };
  }
}

function isCutOffByReserve(work: Verdict): work is Setback & { cause: "cut-short" } {
  return work.outcome !== "completed" && work.cause === "cut-short" && work.stop?.reason === "reserve";
}
