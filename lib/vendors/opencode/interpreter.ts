import { conversationEvent, deniedEvent, failedEvent, textEvent, toolEvent } from "../events";
import { failureOf } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asFields, asText, type Fields, jsonLines } from "../json-lines";
import { opencodeTap } from "./tap";
import { foreseeOpencodeModel, stepEvents } from "./usage";

const UNAVAILABLE = /^Model tried to call unavailable tool/;
const REFUSAL = /^The user (?:rejected permission|has specified a rule)/;

export const opencodeInterpreter: Interpreter = {
  createReader,
  tap: opencodeTap,
  endsByExiting: true,
  foreseeModel: foreseeOpencodeModel,
  uncountedOnStop: "the last reply, if its tool was still running: opencode reports a reply only after its tools",
};

function createReader(): StreamReader {
  let steps = 0;
  let named = false;

  function readEvent(event: Fields): AgentEvent[] {
    const part = asFields(event.part);
    switch (event.type) {
      case "text":
        return [...textEvent("text", part.text), ...textEvent("answer", part.text)];
      case "tool_use":
        return toolEvents(part);
      case "step_start":
        return [{ type: "turn" }];
      case "step_finish":
        return [...stepEvents(part, String(++steps)), ...endEvents(asText(part.reason))];
      case "error":
        return [errorEvent(asFields(event.error))];
      default:
        return [];
    }
  }

  return jsonLines((event): AgentEvent[] => {
    const conversation = named ? [] : conversationEvent(event.sessionID);
    named ||= conversation.length > 0;
    return [...conversation, ...readEvent(event)];
  });
}

function toolEvents(part: Fields): AgentEvent[] {
  const state = asFields(part.state);
  const error = asText(state.error);
  // A tool that is denied outright is not offered, and a call to it arrives as one to "invalid".
  const name = part.tool === "invalid" ? asFields(state.input).tool : part.tool;
  const events = [toolEvent(name, state.input), ...textEvent("tool-output", error || state.output)];
  const denied = REFUSAL.test(error) || (name === "bash" && UNAVAILABLE.test(asText(asFields(state.input).error)));
  return denied ? [...events, deniedEvent(name)] : events;
}

/** opencode prints no closing event, but each step says why its reply ended. */
function endEvents(reason: string): AgentEvent[] {
  if (reason === "stop") return [{ type: "end" }];
  if (reason === "tool-calls") return [];
  const kind = reason === "content-filter" ? "refusal" : "other";
  return [failedEvent({ kind, message: `its turn was cut short (${reason || "no reason given"})` })];
}

function errorEvent(error: Fields): AgentEvent {
  const data = asFields(error.data);
  // opencode compacts the conversation and goes on.
  if (error.name === "ContextOverflowError") return { type: "notice", text: asText(data.message) || error.name };
  const message = asText(data.message) || asText(error.name);
  return failedEvent(
    error.name === "ProviderAuthError" ? { kind: "auth", message } : failureOf(message, data.statusCode),
  );
}
