// The common events, built from fields that may be missing.

import type { AgentEvent, AgentFailure } from "./interpreter";
import { asFields, asText } from "./json-lines";

/** The arguments that say what a tool call is about, best first. */
const SUBJECT_KEYS = ["command", "pattern", "file_path", "filePath", "path", "dir_path", "url", "query", "description"];

export function textEvent(type: "text" | "tool-output" | "notice" | "answer", value: unknown): AgentEvent[] {
  const text = asText(value);
  return text ? [{ type, text }] : [];
}

export function conversationEvent(value: unknown): AgentEvent[] {
  const id = asText(value);
  return id ? [{ type: "conversation", id }] : [];
}

export function toolEvent(name: unknown, input: unknown): AgentEvent {
  const fields = asFields(input);
  const subject = SUBJECT_KEYS.map((key) => asText(fields[key])).find(Boolean);
  return { type: "tool", text: subject ? `${toolName(name)}: ${subject}` : toolName(name) };
}

export function deniedEvent(name: unknown): AgentEvent {
  return { type: "denied", tool: toolName(name) };
}

export function failedEvent(kind: AgentFailure["kind"], message: unknown): AgentEvent {
  return { type: "end", failure: { kind, message: asText(message) || "the agent reported an error" } };
}

function toolName(name: unknown): string {
  return asText(name) || "tool";
}
