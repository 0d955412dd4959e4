import { addUsage, NO_USAGE, type Usage } from "../../journal/usage";
import { conversationEvent, deniedEvent, failedEvent, textEvent, toolEvent } from "../events";
import { kindOfStatus } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";

const UNAVAILABLE = /^Model tried to call unavailable tool/;
const REFUSAL = /^The user (?:rejected permission|has specified a rule)/;

export const opencodeInterpreter: Interpreter = {
  reports: { tokens: true, cost: true },
  createReader,
};

/** opencode prints no closing event: a run that succeeds just exits. */
function createReader(): StreamReader {
  let usage = NO_USAGE;
  let named = false;

  function readEvent(event: Fields): AgentEvent[] {
    const part = asFields(event.part);
    switch (event.type) {
      case "text":
        return [...textEvent("text", part.text), ...textEvent("answer", part.text)];
      case "tool_use":
        return toolEvents(part);
      case "step_finish":
        usage = addUsage(usage, stepUsage(part));
        return [{ type: "usage", usage }];
      case "error":
        return [errorEvent(asFields(event.error))];
      default:
        return [];
    }
  }

  return jsonLines((event) => {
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

function stepUsage(part: Fields): Usage {
  const { input, output, reasoning, cache } = asFields(part.tokens);
  const tokens = asAmount(input) + asAmount(asFields(cache).write) + asAmount(output) + asAmount(reasoning);
  return { tokens, costUsd: asAmount(part.cost) };
}

function errorEvent(error: Fields): AgentEvent {
  const data = asFields(error.data);
  // opencode compacts the conversation and goes on.
  if (error.name === "ContextOverflowError") return { type: "notice", text: asText(data.message) || error.name };
  const kind = error.name === "ProviderAuthError" ? "auth" : kindOfStatus(data.statusCode);
  return failedEvent(kind, asText(data.message) || error.name);
}
