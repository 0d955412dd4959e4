import { join } from "node:path";
import { tokenCounts } from "../charges";
import { replyEvent } from "../events";
import type { AgentEvent, ModelQuestion } from "../interpreter";
import { asAmount, asFields, asText, type Fields, parseObject } from "../json-lines";
import { namedModel } from "../models";
import { homeOf, readSmallJson } from "../transcripts";

/** opencode gives a cost of 0 for a model whose price it does not know. */
export function stepEvents(step: Fields, fallbackId = ""): AgentEvent[] {
  const { input, output, reasoning, cache } = asFields(step.tokens);
  const { read: cacheRead, write: cacheWrite } = asFields(cache);
  return replyEvent(asText(step.id) || fallbackId, {
    model: asText(step.model) || undefined,
    counts: tokenCounts({ input, cacheRead, cacheWrite, output: asAmount(output) + asAmount(reasoning) }),
    costUsd: asAmount(step.cost) || undefined,
  });
}

/** opencode prices the models in its catalog. It cannot price one that the user has defined without a `cost`. */
export function foreseeOpencodeModel(question: ModelQuestion): string | undefined {
  const { cwd, env } = question;
  const folder = join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "opencode");
  const filesIn = (parent: string): string[] => ["opencode.jsonc", "opencode.json"].map((name) => join(parent, name));
  const files = [...filesIn(cwd), env.OPENCODE_CONFIG ?? "", ...filesIn(folder)];
  const configs = [parseObject(env.OPENCODE_CONFIG_CONTENT ?? "") ?? {}, ...files.map(readSmallJson)];
  const model = namedModel(question) ?? configs.map((config) => asText(config.model)).find(Boolean);
  const [, providerName = "", name = ""] = /^([^/]+)\/(.+)/.exec(model ?? "") ?? [];
  const providers = configs.map((config) => asFields(asFields(config.provider)[providerName]));
  const isUsersOwn = providers.some(({ npm }) => npm !== undefined);
  const hasCost = providers.some(({ models }) => asFields(asFields(models)[name]).cost !== undefined);
  return isUsersOwn && !hasCost ? model : undefined;
}
