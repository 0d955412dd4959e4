// The records of words for a running agent, and of whether they reached it.
import * as v from "valibot";
import { type EventIn, event, maybe, SKIPPABLE, text } from "./shapes";

export const MESSAGE_EVENTS = {
  /** Any command may append one. The command that runs the task hands it to the agent. */
  message: event("message", { ...SKIPPABLE, task: text, id: text, from: v.picklist(["user", "oma"]), text }),
  /** Settles a message: `failure` says why it will never arrive. */
  delivery: event("delivery", { ...SKIPPABLE, task: text, id: text, failure: maybe(text) }),
};

export type Message = v.InferOutput<typeof MESSAGE_EVENTS.message>;
export type Delivery = { state: "queued" } | { state: "delivered" } | { state: "undelivered"; reason: string };

export interface MessageRecord {
  message: Message;
  delivery: Delivery;
}

export interface TaskMessages {
  /** By id, in the order of sending. */
  messages?: Map<string, MessageRecord>;
}

export function applyToMessages(task: TaskMessages, event: EventIn<typeof MESSAGE_EVENTS>): void {
  task.messages ??= new Map();
  const known = task.messages.get(event.id);
  if (event.type === "message") {
    if (!known) task.messages.set(event.id, { message: event, delivery: { state: "queued" } });
  } else if (known && known.delivery.state !== "delivered") {
    const { failure } = event;
    known.delivery = failure === undefined ? { state: "delivered" } : { state: "undelivered", reason: failure };
  }
}

/** Call it when a task finishes, so that words for one run do not surprise the agent of a later resume. */
export function expireMessages(task: TaskMessages): void {
  for (const record of task.messages?.values() ?? []) {
    if (record.delivery.state === "queued") record.delivery = { state: "undelivered", reason: "the task ended first" };
  }
}

/** What the user has told a task, oldest first, without oma's own warnings. */
export function userMessages(task: TaskMessages | undefined, ...states: Delivery["state"][]): Message[] {
  return [...(task?.messages?.values() ?? [])]
    .filter(({ message, delivery }) => message.from === "user" && states.includes(delivery.state))
    .map(({ message }) => message);
}
