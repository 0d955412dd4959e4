import { mapCounts, tokenCounts } from "../charges";
import { conversationEvent, failedEvent, modelEvent, textEvent } from "../events";
import { authFailureIn, failureOf } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";
import { assistantEvents, contentText, denialEvents, toolResultEvents } from "../messages";
import { chatFile, countsOf, foreseeQwenModel } from "./usage";

export const qwenInterpreter: Interpreter = {
  createReader,
  readStderr,
  transcripts: chatFile,
  foreseeModel: foreseeQwenModel,
  explainExit: (_exitCode, stderrTail) => authFailureIn(stderrTail, /^No auth type is selected/),
};

/** Qwen Code announces a long wait only after many silent retries. */
function readStderr(line: string): AgentEvent[] {
  const failure = line.startsWith("Retrying in ") ? failureOf(line) : undefined;
  return failure?.kind === "rate-limit" ? [{ type: "struggling", failure }] : [];
}

function createReader(): StreamReader {
  /** These replies have other ids than the same ones in the chat file, so they are reported as a sum. */
  let counts = tokenCounts({});
  /** Older versions report success after an API error. */
  let apiError: string | undefined;

  function readAssistant(event: Fields): AgentEvent[] {
    const message = asFields(event.message);
    const text = contentText(message.content);
    // An API error comes dressed as a message from the model.
    const isError = asAmount(asFields(message.usage).input_tokens) === 0 && text.startsWith("[API Error:");
    apiError = isError ? text : undefined;
    if (isError) return textEvent("notice", text);
    const [before, added] = [counts, countsOf(message.usage)];
    counts = mapCounts((tokenClass) => before[tokenClass] + added[tokenClass]);
    const model = asText(message.model) || undefined;
    return [...assistantEvents(event), { type: "total", covers: "run", charges: [{ model, counts }] }];
  }

  return jsonLines((event): AgentEvent[] => {
    switch (event.type) {
      case "system":
        return event.subtype === "init" ? [...conversationEvent(event.session_id), ...modelEvent(event.model)] : [];
      case "assistant":
        return readAssistant(event);
      case "user":
        return toolResultEvents(event);
      case "result":
        // A subagent that fails has a result of its own.
        if (event.parent_tool_use_id) return [];
        return [
          { type: "total", covers: "conversation", charges: [{ counts: countsOf(event.usage) }] },
          ...denialEvents(event),
          ...endEvents(event, apiError),
        ];
      default:
        return [];
    }
  });
}

function endEvents(result: Fields, apiError: string | undefined): AgentEvent[] {
  const hasSucceeded = result.subtype === "success" && !result.is_error && apiError === undefined;
  if (hasSucceeded) return [...textEvent("answer", result.result), { type: "end" }];
  return [failedEvent(failureOf(asText(asFields(result.error).message) || (apiError ?? asText(result.subtype))))];
}
