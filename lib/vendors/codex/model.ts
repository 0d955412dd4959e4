// Which model Codex will use. It names the model only once its first request is on the way.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { readHead } from "../../session/logs";
import type { ModelQuestion } from "../interpreter";
import { asAmount, asList, asText, parseObject } from "../json-lines";
import { namedModel } from "../models";
import { readSmallFile } from "../transcripts";
import { codexHome } from "./usage";

const MODEL_SETTING = /^[ \t]*(?:--config=)?model[ \t]*=[ \t]*["']?([^"'\s]+)/m;
const PROFILE = /^[ \t]*(?:profile[ \t]*=|--profile|-p$)/m;
const CATALOG_PATIENCE_MS = 10_000;
const MAX_CATALOG_BYTES = 32 * 2 ** 20;

const defaults = new Map<string, string | undefined>();

export function foreseeCodexModel(question: ModelQuestion): string | undefined {
  const { args, cwd, env, program } = question;
  const named = namedModel(question);
  if (named !== undefined) return named;
  const files = [join(cwd, ".codex"), codexHome(env)].map((folder) => readSmallFile(join(folder, "config.toml")));
  // Only the lines above a file's first table are its top-level settings.
  const layers = [args.join("\n"), ...files.map((text) => text.split(/^[ \t]*\[/m)[0] ?? "")];
  if (layers.some((layer) => PROFILE.test(layer))) return undefined;
  const configured = layers.map((layer) => MODEL_SETTING.exec(layer)?.[1]).find(Boolean);
  if (configured !== undefined || program === undefined) return configured;
  if (!defaults.has(program)) defaults.set(program, askForDefault(program, question));
  return defaults.get(program);
}

/** The default is the first model in Codex's own catalog. A wrapper script is not asked, since it might do anything. */
function askForDefault(program: string, { cwd, env }: ModelQuestion): string | undefined {
  if (readHead(program, 2).startsWith("#!") && !realpathSync(program).endsWith("codex.js")) return undefined;
  const limits = { timeout: CATALOG_PATIENCE_MS, maxBuffer: MAX_CATALOG_BYTES };
  const { stdout } = spawnSync(program, ["debug", "models"], { cwd, env, input: "", encoding: "utf8", ...limits });
  const listed = asList(parseObject(asText(stdout))?.models).filter(({ visibility }) => visibility === "list");
  return asText(listed.sort((a, b) => asAmount(a.priority) - asAmount(b.priority))[0]?.slug) || undefined;
}
