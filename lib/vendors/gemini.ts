import type { Permissions } from "../config/permissions";
import { checkedConversation, option, UUID, withoutOwner } from "./arguments";
import { conversationEvent, deniedEvent, failedEvent, textEvent, toolEvent } from "./events";
import { kindOfError } from "./failures";
import { asAmount, asFields, asText, type Fields, jsonLines } from "./json-lines";
import type { AgentEvent, AgentFailure, StreamReader, Vendor } from "./vendor";

const OWNERS = ["google"];

const TIERS: Record<Permissions, string[]> = {
  "read-only": ["--approval-mode=default"],
  workspace: ["--approval-mode=auto_edit"],
  full: ["--approval-mode=yolo"],
};

/** Longer than any one reply of a model, so that only a runaway stream is cut. */
const MAX_REPLY_LENGTH = 1 << 20;
const EXIT_NOT_SIGNED_IN = 41;

export const gemini: Vendor = {
  name: "gemini",
  program: "gemini",
  owners: OWNERS,
  installHint: "npm install -g @google/gemini-cli",
  permissions: ["read-only", "workspace", "full"],
  reports: { tokens: true, cost: false },
  allowHint: "allow them under tools.allowed in ~/.gemini/settings.json, or use --permissions full",
  launch: ({ permissions, model, conversation }) => ({
    argv: [
      "gemini",
      "--output-format=stream-json",
      // Without a terminal it cannot ask whether to trust the folder, and refuses to start.
      "--skip-trust",
      ...TIERS[permissions],
      ...option("--model", withoutOwner(model, OWNERS)),
      ...option("--resume", checkedConversation(conversation, UUID)),
    ],
  }),
  createReader,
  explainExit,
};

function explainExit(exitCode: number, stderrTail: string): AgentFailure | undefined {
  if (exitCode !== EXIT_NOT_SIGNED_IN) return undefined;
  return { kind: "auth", message: stderrTail.trim().split("\n").at(-1) || "not signed in" };
}

function createReader(): StreamReader {
  let reply = "";

  /** A reply arrives in pieces that end mid-word, so it is shown once something else follows it. */
  function finishReply(): AgentEvent[] {
    const text = reply;
    reply = "";
    return [...textEvent("text", text), ...textEvent("answer", text)];
  }

  return jsonLines((event) => {
    if (event.type !== "message") return [...finishReply(), ...readEvent(event)];
    if (event.role === "assistant") reply += asText(event.content);
    return reply.length > MAX_REPLY_LENGTH ? finishReply() : [];
  });
}

function readEvent(event: Fields): AgentEvent[] {
  const error = asFields(event.error);
  switch (event.type) {
    case "init":
      return conversationEvent(event.session_id);
    case "tool_use":
      return [toolEvent(event.tool_name, event.parameters)];
    case "tool_result": {
      const output = textEvent("tool-output", asText(event.output) || error.message);
      return error.type === "policy_violation"
        ? [...output, deniedEvent(asText(event.tool_id).split("__")[0])]
        : output;
    }
    case "error":
      return textEvent("notice", event.message);
    case "result": {
      const stats = asFields(event.stats);
      // Only the total includes the model's thinking.
      const tokens = asAmount(asAmount(stats.total_tokens) - asAmount(stats.cached));
      const message = asText(error.message);
      return [
        { type: "usage", usage: { tokens, costUsd: 0 } },
        event.status === "error" ? failedEvent(kindOfError(message), message) : { type: "end" },
      ];
    }
    default:
      return [];
  }
}
