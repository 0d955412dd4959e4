import type { Usage } from "../../journal/usage";
import { conversationEvent, failedEvent, textEvent } from "../events";
import { authFailureIn, kindOfError } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";
import { assistantEvents, contentText, denialEvents, toolResultEvents } from "../messages";

export const qwenInterpreter: Interpreter = {
  reports: { tokens: true, cost: false },
  createReader,
  readStderr,
  explainExit: (_exitCode, stderrTail) => authFailureIn(stderrTail, /^No auth type is selected/),
};

/** Qwen Code announces a long wait only after many silent retries. */
function readStderr(line: string): AgentEvent[] {
  return line.startsWith("Retrying in ") && kindOfError(line) === "rate-limit" ? [{ type: "throttled" }] : [];
}

function createReader(earlier: Usage): StreamReader {
  let tokens = 0;

  function report(total: number): AgentEvent[] {
    if (total <= tokens) return [];
    tokens = total;
    return [{ type: "usage", usage: { tokens, costUsd: 0 } }];
  }

  function readAssistant(event: Fields): AgentEvent[] {
    const message = asFields(event.message);
    const used = tokensOf(message.usage);
    const text = contentText(message.content);
    // An API error comes dressed as a message from the model.
    if (used === 0 && text.startsWith("[API Error:")) return textEvent("notice", text);
    return [...assistantEvents(event), ...report(tokens + used)];
  }

  return jsonLines((event) => {
    switch (event.type) {
      case "system":
        return event.subtype === "init" ? conversationEvent(event.session_id) : [];
      case "assistant":
        return readAssistant(event);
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
