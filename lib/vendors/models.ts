import { join } from "node:path";
import { asFields, asText } from "./json-lines";
import { readSmallJson } from "./transcripts";

/** The model that a task's `args` or its `model` names. The arguments come last, so they win. */
export function namedModel({ model, args }: { model?: string; args: readonly string[] }): string | undefined {
  const named = args.map((word, index) =>
    word === "-m" || word === "--model" ? args[index + 1] : /^(?:-m|--model)=(.+)/.exec(word)?.[1],
  );
  return named.findLast(Boolean) ?? model;
}

/** Without its provider, as in `openai/gpt-5.5`, and without Claude Code's `[1m]`. */
export function bareModel(model: string): string {
  return model.slice(model.lastIndexOf("/") + 1).replace(/\[\w+\]$/, "");
}

/** The model in the first of these folders' settings that names one, as Gemini CLI and Qwen Code keep them. */
export function modelInSettings(folders: string[]): string | undefined {
  const settings = folders.map((folder) => readSmallJson(join(folder, "settings.json")).model);
  return settings.map((model) => asText(model) || asText(asFields(model).name)).find(Boolean);
}
