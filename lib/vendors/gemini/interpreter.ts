import { callEvent, conversationEvent, deniedEvent, failedEvent, modelEvent, textEvent, toolEvent } from "../events";
import { failureOf, streakEvent } from "../failures";
import type { AgentEvent, AgentFailure, Interpreter, StreamReader } from "../interpreter";
import { asFields, asText, type Fields, jsonLines } from "../json-lines";
import { chatFiles, foreseeGeminiModel, totalEvent, unlessAlias } from "./usage";

/** Longer than any one reply of a model, so that only a runaway stream is cut. */
const MAX_REPLY_LENGTH = 1 << 20;
const FAILED_ATTEMPT = /^Attempt (\d+) failed/;
const API_ERROR = /^(?:Error when talking to|\[API Error|TerminalQuotaError)/;
const EXIT_NOT_SIGNED_IN = 41;
const SIGN_IN_WORDS = /auth|api.key|log ?in/i;
/** Gemini CLI calls some of the events that end its turn mere warnings. */
const ENDING_WORDS = /loop detected|stopping execution|execution stopped|maximum session turns/i;
const REFUSAL_WORDS = /safety|recitation|prohibited|blocklist/i;

export const geminiInterpreter: Interpreter = {
  createReader,
  readStderr,
  transcripts: chatFiles,
  foreseeModel: foreseeGeminiModel,
  uncountedOnStop: "Gemini CLI's side requests, such as its router's, which it reports only when a run ends by itself",
  explainExit,
};

function readStderr(line: string): AgentEvent[] {
  if (line.startsWith("Agent execution stopped"))
    return [{ type: "hopeless", failure: { kind: "other", message: line } }];
  const attempt = Number(FAILED_ATTEMPT.exec(line)?.[1]);
  if (!attempt) return [];
  // Gemini CLI retries only what will soon pass, whatever its words say of a quota.
  const failure = failureOf(line);
  return streakEvent(failure.kind === "usage-limit" ? { kind: "rate-limit", message: line } : failure, attempt);
}

function explainExit(exitCode: number, stderrTail: string): AgentFailure | undefined {
  const lines = stderrTail.split("\n");
  if (exitCode === EXIT_NOT_SIGNED_IN)
    return { kind: "auth", message: lines.find((line) => SIGN_IN_WORDS.test(line)) ?? "not signed in" };
  return lines
    .filter((line) => API_ERROR.test(line))
    .map((line) => failureOf(line))
    .findLast(({ kind }) => kind !== "other");
}

function createReader(): StreamReader {
  let reply = "";
  /** An error after which the agent has done nothing. The result says "success" all the same. */
  let lastError: string | undefined;

  /** A reply arrives in pieces that end mid-word, so it is shown once something else follows it. */
  function finishReply(): AgentEvent[] {
    const text = reply;
    reply = "";
    return [...textEvent("text", text), ...textEvent("answer", text)];
  }

  return jsonLines((event): AgentEvent[] => {
    if (event.type === "tool_use" || event.role === "assistant") lastError = undefined;
    const message = event.type === "error" ? asText(event.message) : "";
    if (message && (event.severity !== "warning" || ENDING_WORDS.test(message))) lastError = message;

    if (event.type === "result")
      return [...finishReply(), totalEvent(asFields(event.stats)), endEvent(event, lastError)];
    if (event.type !== "message") return [...finishReply(), ...readEvent(event)];
    if (event.role === "assistant") reply += asText(event.content);
    return reply.length > MAX_REPLY_LENGTH ? finishReply() : [];
  });
}

function endEvent(result: Fields, lastError: string | undefined): AgentEvent {
  if (result.status === "success" && lastError === undefined) return { type: "end" };
  const message = asText(asFields(result.error).message) || (lastError ?? "");
  return failedEvent(REFUSAL_WORDS.test(message) ? { kind: "refusal", message } : failureOf(message));
}

function readEvent(event: Fields): AgentEvent[] {
  switch (event.type) {
    case "init":
      return [...conversationEvent(event.session_id), ...modelEvent(unlessAlias(asText(event.model)))];
    case "tool_use":
      return [toolEvent(event.tool_name, event.parameters), ...callEvent(event.tool_id, true)];
    case "tool_result":
      return [...callEvent(event.tool_id, false), ...toolResultEvents(event)];
    case "error":
      return textEvent("notice", event.message);
    default:
      return [];
  }
}

function toolResultEvents(event: Fields): AgentEvent[] {
  const error = asFields(event.error);
  const output = textEvent("tool-output", asText(event.output) || error.message);
  const [tool] = asText(event.tool_id).split("__");
  // A tool that would need approval is not offered at all.
  const denied =
    error.type === "policy_violation" || (error.type === "tool_not_registered" && tool === "run_shell_command");
  return denied ? [...output, deniedEvent(tool)] : output;
}
