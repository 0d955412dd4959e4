// The common events, built from fields that may be missing.

import { type Charge, sumOfCounts } from "./charges";
import type { AgentEvent, AgentFailure, UsageWindow } from "./interpreter";
import { asAmount, asFields, asText } from "./json-lines";
import { fromEpochSeconds } from "./reset-times";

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

export function callEvent(value: unknown, isRunning: boolean): AgentEvent[] {
  const id = asText(value);
  return id ? [{ type: "call", id, isRunning }] : [];
}

export function modelEvent(value: unknown): AgentEvent[] {
  const name = asText(value);
  return name ? [{ type: "model", name }] : [];
}

export function replyEvent(id: string, charge: Charge): AgentEvent[] {
  return sumOfCounts(charge.counts) > 0 || charge.costUsd ? [{ type: "reply", id, charge }] : [];
}

/** Each window is the percentage that is used, and its reset in epoch seconds. */
export function windowsEvent(raw: [percent: unknown, resetsAt: unknown][]): AgentEvent[] {
  const windows = raw.flatMap(([percent, seconds]): UsageWindow[] => {
    const resetsAt = fromEpochSeconds(seconds);
    return resetsAt && typeof percent === "number" ? [{ percent: asAmount(percent), resetsAt }] : [];
  });
  return windows.length > 0 ? [{ type: "windows", windows }] : [];
}

export function failedEvent(failure: AgentFailure): AgentEvent {
  return { type: "end", failure: { ...failure, message: failure.message || "the agent reported an error" } };
}

function toolName(name: unknown): string {
  return asText(name) || "tool";
}
