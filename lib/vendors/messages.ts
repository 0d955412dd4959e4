// The message format that Claude Code prints, and Qwen Code after it.
import { callEvent, deniedEvent, textEvent, toolEvent } from "./events";
import type { AgentEvent } from "./interpreter";
import { asFields, asList, asText, type Fields } from "./json-lines";

export function assistantEvents(event: Fields): AgentEvent[] {
  const bySubagent = Boolean(event.parent_tool_use_id);
  const events = asList(asFields(event.message).content).flatMap((block) => {
    if (block.type === "tool_use") return [toolEvent(block.name, block.input), ...callEvent(block.id, true)];
    if (block.type !== "text") return [];
    const said = textEvent("text", block.text);
    return bySubagent ? said : [...said, ...textEvent("answer", block.text)];
  });
  return bySubagent ? events : [{ type: "turn" }, ...events];
}

export function toolResultEvents(event: Fields): AgentEvent[] {
  return asList(asFields(event.message).content)
    .filter((block) => block.type === "tool_result")
    .flatMap((block) => [
      ...callEvent(block.tool_use_id, false),
      ...textEvent("tool-output", contentText(block.content)),
    ]);
}

export function denialEvents(result: Fields): AgentEvent[] {
  return asList(result.permission_denials).map((denial) => deniedEvent(denial.tool_name));
}

export function contentText(content: unknown): string {
  const parts = asList(content).map((part) => asText(part.text));
  return asText(content) || parts.filter(Boolean).join("\n");
}
