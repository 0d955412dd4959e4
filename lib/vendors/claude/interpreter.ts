import { conversationEvent, failedEvent, modelEvent, textEvent } from "../events";
import { RetryStreak } from "../failures";
import type { AgentEvent, Interpreter, StreamReader } from "../interpreter";
import { asFields, type Fields, jsonLines } from "../json-lines";
import { assistantEvents, contentText, denialEvents, toolResultEvents } from "../messages";
import { BackgroundJobs } from "./background";
import { ClaudeFailures } from "./failures";
import { ClaudeUsage, claudeTranscripts, foreseeClaudeModel, messageEvents } from "./usage";

export const claudeInterpreter: Interpreter = {
  createReader,
  transcripts: claudeTranscripts,
  reportsWindows: true,
  foreseeModel: foreseeClaudeModel,
  uncountedOnStop: "any side requests of Claude Code's, which it reports only with its own figure for the run",
  standInPrices: "anthropic",
};

function createReader(): StreamReader {
  const usage = new ClaudeUsage();
  const failures = new ClaudeFailures();
  const background = new BackgroundJobs();
  const retries = new RetryStreak();

  function readSystem(event: Fields): AgentEvent[] {
    switch (event.subtype) {
      case "init":
        return [...conversationEvent(event.session_id), ...modelEvent(event.model), { type: "turn" }];
      case "api_retry":
        return retries.retried(failures.ofRetry(event));
      case "background_tasks_changed":
        return [background.readChange(event)];
      default:
        return [];
    }
  }

  function readAssistant(event: Fields): AgentEvent[] {
    // An API error comes dressed as a message from the model.
    failures.apiError = event.error;
    if (event.error) {
      const text = contentText(asFields(event.message).content);
      return [...textEvent("notice", text), { type: "error", failure: failures.ofApiError(text) }];
    }
    retries.answered();
    background.readAssistant(event);
    return [...assistantEvents(event), ...messageEvents(event.message)];
  }

  function readResult(result: Fields): AgentEvent[] {
    const events = [...usage.readResult(result), ...denialEvents(result)];
    const failure = failures.ofResult(result);
    if (failure) return [...events, failedEvent(failure)];
    // A resumed conversation first closes the background tasks of its last run, with a result of their own.
    const isForStaleTask = result.num_turns === 0 && asFields(result.origin).kind === "task-notification";
    return isForStaleTask ? events : [...events, ...textEvent("answer", result.result), { type: "end" }];
  }

  return jsonLines((event): AgentEvent[] => {
    switch (event.type) {
      case "system":
        return readSystem(event);
      case "stream_event":
        return usage.readPartial(event);
      case "rate_limit_event":
        return failures.readRateLimit(event);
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
