import { errorMessage } from "../../errors";
import { type Message, userMessages } from "../../journal/messages";
import { randomId } from "../../journal/names";
import type { TaskRecord } from "../../journal/state";
import { onHeartbeat } from "../../session/heartbeat";
import type { Scope } from "../../session/scope";
import { type MailKind, post } from "../../vendors/hook/mailbox";
import type { Attempt } from "../run/attempt";
import { dueWarnings } from "./wrap-up";

interface Letter {
  kind: MailKind;
  hasArrived(): boolean;
}

/** Carries messages from the journal to one running agent, and records which of them arrive. */
export class Courier {
  readonly #underWay = new Map<string, Letter>();
  /** The ids of messages, and the causes of warnings, that have been dealt with. */
  readonly #handled = new Set<string>();
  readonly #stopPolling: () => void;

  /** `mailbox` is absent if the vendor has no channel. */
  constructor(
    readonly attempt: Attempt,
    readonly scope: Scope,
    readonly vendor: string,
    readonly mailbox: string | undefined,
  ) {
    // The messages that are queued already are in the briefing, so they arrive when the agent starts.
    const earlierTrees = this.#task?.trees.length ?? 0;
    const hasArrived = (): boolean => this.#task?.trees[earlierTrees]?.leader !== undefined;
    for (const { id } of userMessages(this.#task, "queued")) {
      this.#handled.add(id);
      this.#underWay.set(id, { kind: "message", hasArrived });
    }
    this.#stopPolling = onHeartbeat(() => this.#beat());
  }

  /** A message that the agent has not taken stays queued, for the task's next attempt. */
  finish(): void {
    this.#stopPolling();
    this.#recordArrivals();
    for (const [id, { kind }] of this.#underWay) if (kind === "warning") this.#settle(id, "the agent ended first");
  }

  get #task(): TaskRecord | undefined {
    return this.attempt.session.state.tasks.get(this.attempt.spec.id);
  }

  #beat(): void {
    this.#recordArrivals();
    for (const message of userMessages(this.#task, "queued")) if (this.#isNew(message.id)) this.#forward(message);
    if (this.mailbox === undefined) return;
    for (const { cause, text } of dueWarnings(this.attempt, this.scope, this.vendor)) {
      if (this.#isNew(cause)) this.#warn(text);
    }
  }

  #forward({ id, text }: Message): void {
    this.#send(id, "message", `The user who gave you this task has sent you a message:\n\n${text}`);
  }

  #warn(text: string): void {
    const { session, spec } = this.attempt;
    const id = randomId();
    session.ledger.record({ type: "message", skippable: true, task: spec.id, id, from: "oma", text });
    this.#send(id, "warning", text);
  }

  #send(id: string, kind: MailKind, text: string): void {
    try {
      if (this.mailbox === undefined) this.#settle(id, `${this.vendor} has no channel for messages while it runs`);
      else this.#underWay.set(id, { kind, hasArrived: post(this.mailbox, this.#handled.size, kind, text) });
    } catch (error) {
      this.#settle(id, errorMessage(error));
    }
  }

  #recordArrivals(): void {
    for (const [id, { hasArrived }] of this.#underWay) if (hasArrived()) this.#settle(id);
  }

  #settle(id: string, failure?: string): void {
    const { session, spec } = this.attempt;
    this.#underWay.delete(id);
    session.ledger.record({ type: "delivery", skippable: true, task: spec.id, id, failure });
  }

  #isNew(key: string): boolean {
    const { size } = this.#handled;
    return this.#handled.add(key).size > size;
  }
}
