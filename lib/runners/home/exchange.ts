import { errorMessage, OmaError } from "../../errors";
import { onHeartbeat } from "../../session/heartbeat";
import { maxLogBytes, readTail } from "../../session/logs";
import type { Attempt } from "../../tasks/run/attempt";
import type { Failure, Verdict } from "../../tasks/run/verdict";
import type { Link } from "../link/link";
import type { ToHome, ToHomeOf } from "../link/to-home";
import { keepInformed } from "./assignment";
import { LogInbox } from "./log-inbox";
import type { Mirror } from "./mirror";
import { RemoteSteps } from "./steps";

/** Starting over costs no retry, so a job could otherwise ask for attempts without end. */
const MAX_FRESH_STARTS = 100;
const FAILURE_OUTPUT_BYTES = 64 * 1024;

/** Home's side of the talk with a job that has its files: it asks for attempts, and takes in all that comes back. */
export class Exchange {
  /** The file that holds the latest final answer. */
  answer?: string;
  readonly #link: Link;
  readonly #mirror: Mirror;
  readonly #logs: LogInbox;
  readonly #steps: RemoteSteps;
  readonly #inform: () => void;
  /** Resolves when the job has said bye, and rejects when the link or the job has failed. */
  readonly #ended: Promise<void>;
  #freshStarts = 0;
  #saving?: Promise<void>;
  #saveFailure?: string;
  #onVerdict?: (verdict: Verdict) => void;

  constructor(first: Attempt, marker: string, link: Link, mirror: Mirror) {
    this.#link = link;
    this.#mirror = mirror;
    this.#logs = new LogInbox(maxLogBytes(first.spec.maxLogMb));
    this.#steps = new RemoteSteps(first, marker, this.#logs);
    this.#inform = keepInformed(first, link);
    this.#ended = this.#listen();
    this.#ended.catch((error) => link.hangUp(errorMessage(error)));
  }

  /** Throws if the job is lost before its verdict. */
  async perform(attempt: Attempt, lastFailure?: Failure): Promise<Verdict> {
    this.#steps.attempt = attempt;
    this.#logs.allow(attempt);
    const verdict = new Promise<Verdict>((resolve) => {
      this.#onVerdict = resolve;
    });
    const output = lastFailure?.log && readTail(lastFailure.log, FAILURE_OUTPUT_BYTES);
    this.#inform();
    void this.#link.send({
      type: "perform",
      number: attempt.number,
      lastFailure: lastFailure && { reason: lastFailure.reason, output },
    });
    return (
      (await Promise.race([verdict, this.#ended])) ?? Promise.reject(new OmaError("the job ended without a verdict"))
    );
  }

  /** Lets the job stop what its setup left running, and waits until all that it sent has been taken in. */
  async finish(): Promise<void> {
    void this.#link.send({ type: "finish" });
    await this.#ended.catch(() => {});
  }

  async #listen(): Promise<void> {
    const stopInforming = onHeartbeat(this.#inform);
    try {
      while (!this.#link.hasSaidBye) await this.#hear(await this.#link.receive());
    } finally {
      stopInforming();
      await this.#saving;
      this.#steps.endAll({ isLost: !this.#link.hasSaidBye });
    }
  }

  async #hear(message: ToHome): Promise<void> {
    switch (message.type) {
      case "admit":
        if (!this.#onVerdict) throw new OmaError("the job started a step outside any attempt");
        void this.#link.send({ type: "admission", tree: message.tree, refusal: await this.#steps.admit(message) });
        break;
      case "record":
        this.#steps.record(message.record);
        // Usage may have reached a cap, and every moment until the agent stops costs more.
        if (message.record.type === "usage") this.#inform();
        break;
      case "log":
        this.#logs.write(message);
        break;
      case "pack":
        await this.#saving;
        this.#mirror.inbox.add(message.data);
        break;
      case "checkpoint":
        await this.#saving;
        // Beside the talk, so that a large checkpoint does not hold up usage.
        this.#saving = this.#save(message);
        break;
      case "verdict":
        await this.#saving;
        this.#conclude(message);
        break;
      case "bye":
        break;
      default:
        throw new OmaError(`the job sent "${message.type}" out of turn`);
    }
  }

  async #save(checkpoint: ToHomeOf<"checkpoint">): Promise<void> {
    this.#saveFailure = await this.#mirror.receive(checkpoint).then(() => undefined, errorMessage);
    void this.#link.send({ type: "saved", failure: this.#saveFailure });
  }

  #conclude({ verdict, answer }: ToHomeOf<"verdict">): void {
    if (verdict.outcome !== "completed" && verdict.next === "start-over" && ++this.#freshStarts > MAX_FRESH_STARTS) {
      throw new OmaError(`the job started over more than ${MAX_FRESH_STARTS} times`);
    }
    if (answer !== undefined) this.answer = this.#logs.locate(answer);
    if (verdict.outcome === "completed" && this.#saveFailure !== undefined) throw new OmaError(this.#saveFailure);
    const log =
      verdict.outcome !== "completed" && verdict.log !== undefined ? { log: this.#logs.locate(verdict.log) } : {};
    this.#onVerdict?.({ ...verdict, ...log });
    this.#onVerdict = undefined;
  }
}
