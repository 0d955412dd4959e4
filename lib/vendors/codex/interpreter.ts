import { callEvent, conversationEvent, deniedEvent, failedEvent, textEvent, toolEvent } from "../events";
import { failureOf, RetryStreak } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asFields, asList, asText, type Fields, jsonLines } from "../json-lines";
import { contentText } from "../messages";
import { catalog, foreseeCodexModel } from "./model";
import { countsOf, rollouts } from "./usage";

const CALLS: unknown[] = ["command_execution", "mcp_tool_call", "collab_tool_call", "web_search"];
const MCP_REFUSAL = /^MCP tool call .*approval/;

export const codexInterpreter: Interpreter = {
  createReader,
  // stdout does not mark a command that asked to leave the sandbox and was turned down.
  readStderr: (line) => (line.includes("approval request failed") ? [deniedEvent("shell")] : []),
  transcripts: rollouts,
  reportsWindows: true,
  foreseeModel: foreseeCodexModel,
  defaultModel: catalog,
};

function createReader(): StreamReader {
  const retries = new RetryStreak();

  return jsonLines((event): AgentEvent[] => {
    switch (event.type) {
      case "thread.started":
        return conversationEvent(event.thread_id);
      case "turn.started":
        return [{ type: "turn" }];
      case "item.started":
        retries.answered();
        return [...startedEvents(asFields(event.item)), ...runningEvent(asFields(event.item), true)];
      case "item.completed":
        retries.answered();
        return [...runningEvent(asFields(event.item), false), ...completedEvents(asFields(event.item))];
      case "error": {
        // Retries and warnings too: only `turn.failed` is final.
        const message = asText(event.message);
        return message ? retries.retried(failureOf(message)) : [];
      }
      case "turn.completed":
        return [
          { type: "total", covers: "conversation", charges: [{ counts: countsOf(event.usage) }] },
          { type: "end" },
        ];
      case "turn.failed":
        return [failedEvent(failureOf(asText(asFields(event.error).message)))];
      default:
        return [];
    }
  });
}

function runningEvent(item: Fields, isRunning: boolean): AgentEvent[] {
  return CALLS.includes(item.type) ? callEvent(item.id, isRunning) : [];
}

function startedEvents(item: Fields): AgentEvent[] {
  if (item.type === "command_execution") return [toolEvent("shell", item)];
  if (item.type === "mcp_tool_call") return [toolEvent(mcpToolName(item), item.arguments)];
  return [];
}

function completedEvents(item: Fields): AgentEvent[] {
  switch (item.type) {
    case "agent_message":
      return [...textEvent("text", item.text), ...textEvent("answer", item.text)];
    case "command_execution":
      return item.status === "declined" ? [deniedEvent("shell")] : textEvent("tool-output", item.aggregated_output);
    case "mcp_tool_call":
      return mcpResultEvents(item);
    case "file_change":
      return [
        ...asList(item.changes).map((change) => toolEvent(change.kind, change)),
        ...(item.status === "failed" ? textEvent("tool-output", "the change was not applied") : []),
      ];
    case "web_search":
      return [toolEvent(item.type, item)];
    case "error":
      return textEvent("notice", item.message);
    default:
      return [];
  }
}

function mcpResultEvents(item: Fields): AgentEvent[] {
  const error = asText(asFields(item.error).message);
  const output = textEvent("tool-output", error || contentText(asFields(item.result).content));
  return MCP_REFUSAL.test(error) ? [...output, deniedEvent(mcpToolName(item))] : output;
}

function mcpToolName(item: Fields): string {
  return `${asText(item.server)}.${asText(item.tool)}`;
}
