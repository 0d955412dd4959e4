import type { MessageStatus } from "../../inspect/messages";
import { oneLine } from "../plain-text";

const PREVIEW_LENGTH = 60;

/** A line for each of the user's messages, and one for a warning to wrap up that arrived. */
export function describeMessages(messages: MessageStatus[]): string[] {
  const wasWarned = messages.some(({ from, state }) => from === "oma" && state === "delivered");
  const lines = messages.filter(({ from }) => from === "user").map(describeMessage);
  return wasWarned ? [...lines, "it was told to wrap up"] : lines;
}

function describeMessage({ text, state, reason }: MessageStatus): string {
  const preview = text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text;
  return oneLine(`message "${preview}": ${state === "undelivered" ? `not delivered; ${reason}` : state}`);
}
