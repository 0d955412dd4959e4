// Which model Codex will use. It names the model only once its first request is on the way.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { readHead } from "../../session/logs";
import type { DefaultModel, ModelQuestion } from "../interpreter";
import { asAmount, asList, asText, parseObject } from "../json-lines";
import { namedModel } from "../models";
import { readSmallFile } from "../transcripts";
import { codexHome } from "./usage";

const MODEL_SETTING = /^[ \t]*(?:--config=)?model[ \t]*=[ \t]*["']?([^"'\s]+)/m;
const PROFILE = /^[ \t]*(?:profile[ \t]*=|--profile|-p$)/m;

export function foreseeCodexModel(question: ModelQuestion): string | undefined {
  const settings = settingsOf(question);
  return namedModel(question) ?? (PROFILE.test(settings) ? undefined : MODEL_SETTING.exec(settings)?.[1]);
}

/** The default is the first model in Codex's own catalog. */
export const catalog: DefaultModel = {
  args: ["debug", "models"],
  isWorthAsking(program, question) {
    // A wrapper script might do anything with these arguments.
    const isWrapper =
      readHead(realpathSync(program), 2).startsWith("#!") && !realpathSync(program).endsWith("codex.js");
    return !isWrapper && !PROFILE.test(settingsOf(question));
  },
  read(stdout) {
    const listed = asList(parseObject(stdout)?.models).filter(({ visibility }) => visibility === "list");
    return asText(listed.sort((a, b) => asAmount(a.priority) - asAmount(b.priority))[0]?.slug) || undefined;
  },
};

/** One to a line, those that win first. Only the lines above a file's first table are its top-level settings. */
function settingsOf({ args, cwd, env }: ModelQuestion): string {
  const files = [join(cwd, ".codex"), codexHome(env)].map((folder) => readSmallFile(join(folder, "config.toml")));
  return [...args, ...files.map((text) => text.split(/^[ \t]*\[/m)[0])].join("\n");
}
