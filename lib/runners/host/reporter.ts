import { join } from "node:path";
import * as v from "valibot";
import { errorMessage, OmaError } from "../../errors";
import type { JournalEvent } from "../../journal/events";
import type { Stop } from "../../journal/stops";
import { LOGS } from "../../journal/store/locations";
import { onHeartbeat } from "../../session/heartbeat";
import type { Admission, Session } from "../../session/session";
import type { Verdict } from "../../tasks/run/verdict";
import { record as homeRecord, type RemoteRecord } from "../link/to-home";
import { sendPack, type Work } from "../packs";
import type { HostCheckout } from "./checkout";
import type { Home } from "./home";
import { LogSender } from "./log-sender";
import { markOnlyCopy } from "./scratch";

const CHECKPOINT_EVERY_MS = 3000;
/** In a large checkout, checkpoints take at most this part of the time. */
const CHECKPOINT_SHARE = 0.1;

/** Sends home all that happens in a job, in an order that keeps the journal true if the link breaks at any point. */
export class Reporter {
  /** Why the latest checkpoint did not reach the worktree at home. */
  saveFailure?: string;
  readonly #logs: LogSender;
  readonly #stopWatching: () => void;
  /** The steps that home has admitted. Those of a nested oma are a part of their agent's. */
  readonly #admitted = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();
  #saved: Work;
  /** The agent or command, while it runs. */
  #workingStep?: string;
  #nextCheckpointAt = 0;

  constructor(
    readonly session: Session,
    readonly task: string,
    readonly checkout: HostCheckout,
    readonly home: Home,
  ) {
    this.#saved = checkout.description;
    this.#logs = new LogSender(join(session.folder, LOGS), task, (message) => home.send(message));
    this.#stopWatching = onHeartbeat(() => this.#beat());
    session.journal.listeners.add((event) => this.#forward(event));
  }

  /** Asks home whether a step may start. */
  async approve({ facts, scope }: Admission): Promise<Stop | undefined> {
    const start = facts(this.session.state).find((fact) => fact.type === "start");
    if (!start || start.step === "git") return undefined;
    const { tree, step, vendor, log } = start;
    await this.settle();
    const refusal =
      scope.check() ??
      (await this.home.askAdmission({ type: "admit", tree, step, vendor, log: this.#logs.nameOf(log) }));
    if (refusal) return refusal;
    this.#admitted.add(tree);
    if (step === "agent" || step === "command") this.#workingStep = tree;
    this.#nextCheckpointAt = performance.now() + CHECKPOINT_EVERY_MS;
    return undefined;
  }

  /** Resolves when all that has happened so far has been sent. */
  async settle(): Promise<void> {
    await this.session.ledger.flush();
    await this.#queue;
  }

  hurry(): void {
    this.#logs.isHurried = true;
  }

  async sendVerdict(verdict: Verdict, answer: string | undefined): Promise<void> {
    const named = verdict.outcome === "completed" ? verdict : { ...verdict, log: this.#logs.nameOf(verdict.log) };
    await this.#logs.flush();
    await this.home.send({ type: "verdict", verdict: named, answer: this.#logs.nameOf(answer) });
  }

  /** Sets `saveFailure`. */
  checkpoint(): Promise<void> {
    return this.#inOrder(() => this.#checkpoint());
  }

  async close(): Promise<void> {
    this.#stopWatching();
    await this.settle();
  }

  #beat(): void {
    this.#logs.nudge();
    if (!this.#workingStep || performance.now() < this.#nextCheckpointAt) return;
    this.#nextCheckpointAt = Infinity;
    void this.checkpoint();
  }

  #forward(event: JournalEvent): void {
    if ("tree" in event && !this.#admitted.has(event.tree)) return;
    if ("task" in event && event.task !== this.task && event.type !== "usage") return;
    const { success, output: record } = v.safeParse(homeRecord, event);
    if (!success) return;
    if (record.type === "end") this.#forwardEnd(record);
    else if (record.type === "worked") void this.#inOrder(() => this.#sendWorked(record.answer));
    else void this.home.send({ type: "record", record });
  }

  /** A resume does not redo work that ended well, so home must have the files before it hears of that. */
  #forwardEnd(end: RemoteRecord & { type: "end" }): void {
    const isWork = end.tree === this.#workingStep;
    if (isWork) this.#workingStep = undefined;
    void this.#inOrder(async () => {
      if (isWork) await this.#checkpoint();
      await this.#logs.flush();
      const stop = end.stop ?? (isWork && this.saveFailure !== undefined ? "error" : undefined);
      await this.home.send({ type: "record", record: { ...end, stop } });
    });
  }

  async #sendWorked(answer: string | undefined): Promise<void> {
    if (this.saveFailure !== undefined) return;
    await this.#logs.flush();
    await this.home.send({ type: "record", record: { type: "worked", answer: this.#logs.nameOf(answer) } });
  }

  async #checkpoint(): Promise<void> {
    const startedAt = performance.now();
    try {
      if (this.home.isLost) throw new OmaError("the link is broken");
      const [now, saved] = [await this.checkout.snapshot(), this.#saved];
      if (now.head !== saved.head || now.tree !== saved.tree || this.saveFailure !== undefined) {
        const revisions = [now.head, now.tree, `^${saved.head}`, `^${saved.tree}`];
        await sendPack(this.checkout.repository, revisions, (piece) => this.home.send(piece));
        await this.home.askToSave(now);
      }
      [this.#saved, this.saveFailure] = [now, undefined];
      markOnlyCopy(this.checkout.scratch, false);
    } catch (error) {
      this.saveFailure = errorMessage(error);
      if (!this.home.isLost) markOnlyCopy(this.checkout.scratch, true);
    }
    const tookMs = performance.now() - startedAt;
    this.#nextCheckpointAt = performance.now() + Math.max(CHECKPOINT_EVERY_MS, tookMs / CHECKPOINT_SHARE);
  }

  #inOrder(action: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(action);
    this.#queue = done;
    return done;
  }
}
