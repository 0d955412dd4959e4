import type { Permissions } from "../config/permissions";
import type { Usage } from "../session/usage";
import { checkedConversation, option, UUID, withoutOwner } from "./arguments";
import { conversationEvent, failedEvent, textEvent } from "./events";
import { authFailureIn, kindOfError } from "./failures";
import { asAmount, asFields, asText, type Fields, jsonLines } from "./json-lines";
import { assistantEvents, denialEvents, toolResultEvents } from "./messages";
import type { AgentEvent, StreamReader, Vendor } from "./vendor";

const OWNERS = ["qwen", "alibaba"];

const TIERS: Record<Permissions, string[]> = {
  "read-only": ["--approval-mode=default"],
  workspace: ["--approval-mode=auto-edit"],
  full: ["--approval-mode=yolo"],
};

export const qwen: Vendor = {
  name: "qwen",
  program: "qwen",
  owners: OWNERS,
  installHint: "npm install -g @qwen-code/qwen-code (with Node 22 or later)",
  permissions: ["read-only", "workspace", "full"],
  reports: { tokens: true, cost: false },
  allowHint: "allow them under permissions.allow in ~/.qwen/settings.json, or use --permissions full",
  launch: ({ permissions, model, conversation }) => ({
    argv: [
      "qwen",
      "--output-format=stream-json",
      ...TIERS[permissions],
      ...option("--model", withoutOwner(model, OWNERS)),
      ...option("--resume", checkedConversation(conversation, UUID)),
    ],
  }),
  createReader,
  explainExit: (_exitCode, stderrTail) => authFailureIn(stderrTail, /^No auth type is selected/),
};

function createReader(earlier: Usage): StreamReader {
  let tokens = 0;

  function report(total: number): AgentEvent[] {
    if (total <= tokens) return [];
    tokens = total;
    return [{ type: "usage", usage: { tokens, costUsd: 0 } }];
  }

  return jsonLines((event) => {
    switch (event.type) {
      case "system":
        return event.subtype === "init" ? conversationEvent(event.session_id) : [];
      case "assistant":
        return [...assistantEvents(event), ...report(tokens + tokensOf(asFields(event.message).usage))];
      case "user":
        return toolResultEvents(event);
      case "result":
        // The result counts from the start of the conversation.
        return [...report(tokensOf(event.usage) - earlier.tokens), ...denialEvents(event), ...endEvents(event)];
      default:
        return [];
    }
  });
}

function endEvents(result: Fields): AgentEvent[] {
  if (!result.is_error) return [...textEvent("answer", result.result), { type: "end" }];
  const message = asText(asFields(result.error).message);
  return [failedEvent(kindOfError(message), message)];
}

function tokensOf(value: unknown): number {
  const usage = asFields(value);
  const uncached = asAmount(asAmount(usage.input_tokens) - asAmount(usage.cache_read_input_tokens));
  return uncached + asAmount(usage.output_tokens);
}
