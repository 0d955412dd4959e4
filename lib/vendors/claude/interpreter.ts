import type { Usage } from "../../journal/usage";
import { conversationEvent, failedEvent, textEvent } from "../events";
import { kindOfStatus, RetryStreak } from "../failures";
import type { AgentEvent, AgentFailure, Interpreter, StreamReader } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";
import { assistantEvents, contentText, denialEvents, toolResultEvents } from "../messages";
import { ClaudeUsage } from "./usage";

const ERROR_KINDS = new Map<unknown, AgentFailure["kind"]>([
  ["authentication_failed", "auth"],
  ["billing_error", "rate-limit"],
  ["rate_limit", "rate-limit"],
]);

export const claudeInterpreter: Interpreter = {
  reports: { tokens: true, cost: true },
  createReader,
};

function createReader(earlier: Usage): StreamReader {
  const usage = new ClaudeUsage(earlier);
  const retries = new RetryStreak();
  let apiError: unknown;

  function readSystem(event: Fields): AgentEvent[] {
    if (event.subtype === "init") return conversationEvent(event.session_id);
    if (event.subtype !== "api_retry") return [];
    const status = asAmount(event.error_status);
    const message = `API error${status ? ` ${status}` : ""} (${asText(event.error)}) on try ${asAmount(event.attempt)}`;
    return retries.retried(kindOf(event.error, status), message);
  }

  function readAssistant(event: Fields): AgentEvent[] {
    // An API error comes dressed as a message from the model.
    apiError = event.error;
    if (apiError) return textEvent("notice", contentText(asFields(event.message).content));
    retries.answered();
    return [...assistantEvents(event), ...usage.readMessage(event)];
  }

  function readResult(event: Fields): AgentEvent[] {
    const events = [...usage.readResult(event), ...denialEvents(event)];
    // Not `subtype`, which says "success" for a failed request too.
    if (!event.is_error) return [...events, ...textEvent("answer", event.result), { type: "end" }];
    const errors = Array.isArray(event.errors) ? event.errors.map(asText).join("; ") : "";
    const message = asText(event.result) || errors || event.subtype;
    return [...events, failedEvent(kindOf(apiError, event.api_error_status), message)];
  }

  return jsonLines((event) => {
    switch (event.type) {
      case "system":
        return readSystem(event);
      case "stream_event":
        return usage.readPartial(event);
      case "assistant":
        return readAssistant(event);
      case "user":
        return toolResultEvents(event);
      case "result":
        return readResult(event);
      default:
        return [];
    }
  });
}

function kindOf(error: unknown, status: unknown): AgentFailure["kind"] {
  return ERROR_KINDS.get(error) ?? kindOfStatus(status);
}
