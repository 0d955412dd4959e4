// Qwen Code's stdout leaves out subagents' usage until the end, and its retries altogether. Its chat file has both.
import { join } from "node:path";
import type { Variables } from "../../process/environment";
import { countsWithinTotal, type TokenCounts } from "../charges";
import { replyEvent } from "../events";
import { failureOf, RetryStreak } from "../failures";
import type { AgentEvent, ModelQuestion, Transcripts } from "../interpreter";
import { asFields, asText, jsonLines } from "../json-lines";
import { modelInSettings, namedModel } from "../models";
import { homeOf, projectHolding } from "../transcripts";

export const chatFile: Transcripts = {
  search({ conversation, env }) {
    const projects = join(env.QWEN_RUNTIME_DIR || qwenHome(env), "projects");
    const file = join("chats", `${conversation}.jsonl`);
    let project: string | undefined;
    return () => {
      project ??= projectHolding(projects, file);
      return project === undefined ? [] : [join(project, file)];
    };
  },
  createReader(_path, { isEarlier }) {
    const retries = new RetryStreak();
    let replies = 0;
    return jsonLines((record): AgentEvent[] => {
      const event = asFields(asFields(record.systemPayload).uiEvent);
      const name = isEarlier(record) ? undefined : event["event.name"];
      if (name === "qwen-code.api_error") {
        return retries.retried(failureOf(asText(event.error_message) || "API error", event.status_code));
      }
      if (name !== "qwen-code.api_response") return [];
      retries.answered();
      const raw = {
        input: event.input_token_count,
        cacheRead: event.cached_content_token_count,
        output: event.output_token_count,
      };
      const counts = countsWithinTotal(raw, event.total_token_count);
      return replyEvent(String(++replies), { model: asText(event.model) || undefined, counts });
    });
  },
};

export function countsOf(value: unknown): TokenCounts {
  const {
    input_tokens: input,
    cache_read_input_tokens: cacheRead,
    output_tokens: output,
    total_tokens,
  } = asFields(value);
  return countsWithinTotal({ input, cacheRead, output }, total_tokens);
}

export function foreseeQwenModel(question: ModelQuestion): string | undefined {
  const { cwd, env } = question;
  const inSettings = modelInSettings([join(cwd, ".qwen"), qwenHome(env)]);
  const inEnvironment = env.OPENAI_MODEL || env.QWEN_MODEL;
  // Which of the two wins depends on how the user has signed in.
  const isAmbiguous = inSettings && inEnvironment && inSettings !== inEnvironment;
  return namedModel(question) ?? (isAmbiguous ? undefined : inEnvironment || inSettings);
}

function qwenHome(env: Variables): string {
  return env.QWEN_HOME || join(homeOf(env), ".qwen");
}
