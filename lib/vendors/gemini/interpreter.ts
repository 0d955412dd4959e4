import { conversationEvent, deniedEvent, failedEvent, textEvent, toolEvent } from "../events";
import { kindOfError, RATE_LIMITS_BEFORE_THROTTLED } from "../failures";
import type { AgentEvent, AgentFailure, Interpreter, StreamReader } from "../interpreter";
import { asFields, asText, type Fields, jsonLines } from "../json-lines";
import { chatFile, uncachedTokens } from "./usage";

/** Longer than any one reply of a model, so that only a runaway stream is cut. */
const MAX_REPLY_LENGTH = 1 << 20;
const FAILED_ATTEMPT = /^Attempt (\d+) failed/;
const EXIT_NOT_SIGNED_IN = 41;
const SIGN_IN_WORDS = /auth|api.key|log ?in/i;

export const geminiInterpreter: Interpreter = {
  reports: { tokens: true, cost: false },
  createReader,
  readStderr,
  transcript: chatFile,
  explainExit,
};

function readStderr(line: string): AgentEvent[] {
  const attempt = Number(FAILED_ATTEMPT.exec(line)?.[1]);
  if (!attempt) return [];
  return attempt >= RATE_LIMITS_BEFORE_THROTTLED && kindOfError(line) === "rate-limit" ? [{ type: "throttled" }] : [];
}

function explainExit(exitCode: number, stderrTail: string): AgentFailure | undefined {
  if (exitCode !== EXIT_NOT_SIGNED_IN) return undefined;
  return { kind: "auth", message: stderrTail.split("\n").find((line) => SIGN_IN_WORDS.test(line)) ?? "not signed in" };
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
      const [tool] = asText(event.tool_id).split("__");
      // A tool that would need approval is not offered at all.
      const denied =
        error.type === "policy_violation" || (error.type === "tool_not_registered" && tool === "run_shell_command");
      return denied ? [...output, deniedEvent(tool)] : output;
    }
    case "error":
      return textEvent("notice", event.message);
    case "result": {
      const stats = asFields(event.stats);
      const tokens = uncachedTokens(stats.total_tokens, stats.cached);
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
