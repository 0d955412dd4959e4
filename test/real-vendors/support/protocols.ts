// One reply of a model, in each API's streaming format. `usage.input` includes `cached` and `written`, and
// `usage.output` includes `reasoning`.
import { randomUUID } from "node:crypto";

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;

/** The items that follow the model's most recent one. */
const since = (items, isModel) => items.slice(items.findLastIndex(isModel) + 1);
const sinceAssistant = (items) => since(items, (item) => item.role === "assistant");

const anthropicMessages = {
  path: /\/messages$/,
  offersTools: (body) => body.tools?.length > 0,
  hasToolResult: (body) =>
    sinceAssistant(body.messages).some(
      ({ content }) => Array.isArray(content) && content.some((block) => block.type === "tool_result"),
    ),
  events({ call, text, usage, stop: stopReason }, body) {
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: newId("toolu"), name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    // As in the real API, the opening event holds a placeholder for the output count.
    const opening = {
      input_tokens: usage.input - usage.cached - usage.written,
      cache_read_input_tokens: usage.cached,
      cache_creation_input_tokens: usage.written,
      cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: usage.written },
      output_tokens: 1,
    };
    const message = { id: newId("msg"), type: "message", role: "assistant", model: body.model, content: [] };
    const stop = { stop_reason: stopReason ?? (call ? "tool_use" : "end_turn"), stop_sequence: null };
    return [
      { type: "message_start", message: { ...message, stop_reason: null, usage: opening } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: stop, usage: { output_tokens: usage.output } },
      { type: "message_stop" },
    ];
  },
};

const openaiResponses = {
  path: /\/responses$/,
  // In code mode Codex lists its tools inside the input.
  offersTools: (body) => [body, ...body.input].some((part) => part.tools?.length > 0),
  hasToolResult: (body) => sinceAssistant(body.input).some((item) => item.type?.endsWith("_call_output")),
  events({ call, text, usage }) {
    const head = { id: newId("fc"), call_id: newId("call"), name: call?.name, namespace: call?.namespace };
    const invocation =
      typeof call?.args === "string"
        ? { type: "custom_tool_call", input: call.args }
        : { type: "function_call", arguments: JSON.stringify(call?.args) };
    const item = call
      ? { ...head, ...invocation }
      : { type: "message", id: newId("msg"), role: "assistant", content: [{ type: "output_text", text }] };
    const id = newId("resp");
    const counts = {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: usage.written },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: usage.input + usage.output,
    };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id, status: "completed", usage: counts } },
    ];
  },
};

const openaiChat = {
  path: /\/chat\/completions$/,
  trailer: "data: [DONE]\n\n",
  offersTools: (body) => body.tools?.length > 0,
  hasToolResult: (body) => sinceAssistant(body.messages).some((message) => message.role === "tool"),
  events({ call, text, usage }, body) {
    const invocation = call && { name: call.name, arguments: JSON.stringify(call.args) };
    const said = call
      ? { tool_calls: [{ index: 0, id: newId("call"), type: "function", function: invocation }] }
      : { content: text };
    const head = { id: newId("chatcmpl"), object: "chat.completion.chunk", created: 0, model: body.model };
    const counts = {
      prompt_tokens: usage.input,
      prompt_tokens_details: { cached_tokens: usage.cached },
      completion_tokens: usage.output,
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: usage.input + usage.output,
    };
    return [
      { ...head, choices: [{ index: 0, delta: { role: "assistant", ...said }, finish_reason: null }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
      { ...head, choices: [], usage: counts },
    ];
  },
};

const geminiContent = {
  path: /:streamGenerateContent$/,
  offersTools: (body) => body.tools?.length > 0,
  hasToolResult: (body) =>
    since(body.contents, (turn) => turn.role === "model").some((turn) =>
      turn.parts.some((part) => part.functionResponse),
    ),
  events({ call, text, usage, stop = "STOP" }) {
    const content = { role: "model", parts: [call ? { functionCall: call } : { text }] };
    const usageMetadata = {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - usage.reasoning,
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: usage.input + usage.output,
    };
    return [{ candidates: [{ index: 0, content, finishReason: stop }], usageMetadata }];
  },
};

export const PROTOCOLS = [anthropicMessages, openaiResponses, openaiChat, geminiContent];
