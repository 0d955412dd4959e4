import { formatInstant } from "../config/time";
import type { Delivery, Message, TaskMessages } from "../journal/messages";

/** What an agent was told while it ran, by `oma agent tell` or as a warning to wrap up. */
export interface MessageStatus {
  from: Message["from"];
  text: string;
  sentAt: string;
  state: Delivery["state"];
  /** Why it was not delivered. */
  reason: string | null;
}

export function messageStatuses({ messages }: TaskMessages): MessageStatus[] {
  return [...(messages?.values() ?? [])].map(({ message: { from, text, at }, delivery }) => ({
    from,
    text,
    sentAt: formatInstant(at),
    reason: null,
    ...delivery,
  }));
}
