// Gemini CLI prints its usage only when the run ends, but records it with each reply in a chat file.
import { dirname, join } from "node:path";
import type { Variables } from "../../process/environment";
import { type Charge, countsWithinTotal } from "../charges";
import { replyEvent } from "../events";
import type { AgentEvent, ModelQuestion, Transcripts } from "../interpreter";
import { asAmount, asFields, asList, asText, type Fields, jsonLines } from "../json-lines";
import { bareModel, modelInSettings, namedModel } from "../models";
import { homeOf, pathsIn, recordFilesIn } from "../transcripts";

export const chatFiles: Transcripts = {
  search({ conversation, env }) {
    // Older versions keep the chat as one JSON document.
    const endings = [".jsonl", ".json"].map((extension) => `-${conversation.slice(0, 8)}${extension}`);
    const chatsIn = (folder: string): string[] =>
      pathsIn(folder).filter((path) => endings.some((end) => path.endsWith(end)));
    let folder: string | undefined;
    return () => {
      const folders = folder
        ? [folder]
        : pathsIn(join(geminiHome(env), "tmp")).map((project) => join(project, "chats"));
      const chats = folders.flatMap(chatsIn);
      folder ??= chats[0] && dirname(chats[0]);
      return folder ? [...chats, ...recordFilesIn(join(folder, conversation))] : [];
    };
  },
  createReader: (_path, { isEarlier }) =>
    jsonLines((record): AgentEvent[] =>
      [record, ...asList(record.messages)].flatMap((one) => (isEarlier(one) ? [] : readMessage(one))),
    ),
};

export function totalEvent(stats: Fields): AgentEvent {
  const chargeOf = (model: string | undefined, sums: Fields): Charge => {
    const raw = { input: sums.input_tokens, cacheRead: sums.cached, output: sums.output_tokens };
    return { model, counts: countsWithinTotal(raw, sums.total_tokens) };
  };
  const byModel = Object.entries(asFields(stats.models)).map(([model, sums]) => chargeOf(model, asFields(sums)));
  return { type: "total", covers: "run", charges: byModel.length > 0 ? byModel : [chargeOf(undefined, stats)] };
}

export function foreseeGeminiModel(question: ModelQuestion): string | undefined {
  const { cwd, env } = question;
  return unlessAlias(
    namedModel(question) || env.GEMINI_MODEL || modelInSettings([join(cwd, ".gemini"), geminiHome(env)]),
  );
}

/** An alias, such as `auto` or `pro`, stands for models that only the replies name. */
export function unlessAlias(model: string | undefined): string | undefined {
  return model && !/^(?:auto(?:-.*)?|pro|flash|flash-lite)$/.test(bareModel(model)) ? model : undefined;
}

function readMessage(message: Fields): AgentEvent[] {
  if (message.type !== "gemini") return [];
  const { input, tool, cached, output, thoughts, total } = asFields(message.tokens);
  const raw = {
    input: asAmount(input) + asAmount(tool),
    cacheRead: cached,
    output: asAmount(output) + asAmount(thoughts),
  };
  return replyEvent(asText(message.id), {
    model: asText(message.model) || undefined,
    counts: countsWithinTotal(raw, total),
  });
}

function geminiHome(env: Variables): string {
  return join(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");
}
