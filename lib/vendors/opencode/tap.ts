// opencode's stdout shows neither subagents, nor running tools, nor retries, nor the model, and its own records are in
// SQLite. A plugin, given for this run only, copies those events to a file.
import { pathToFileURL } from "node:url";
import { PRIVATE_FILE } from "../../journal/store/locations";
import type { Variables } from "../../process/environment";
import { createLogFile } from "../../session/logs";
import { callEvent } from "../events";
import { failureOf, streakEvent } from "../failures";
import type { AgentEvent, StreamReader, Tap } from "../interpreter";
import { asAmount, asText, type Fields, jsonLines, parseObject } from "../json-lines";
import { fromEpochSeconds } from "../reset-times";
import { stepEvents } from "./usage";

/** opencode sleeps out any `retry-after` in silence. A longer one than this is a usage limit. */
const LONGEST_RETRY_DELAY_MS = 120_000;

const pluginWritingTo = (path: string): string => `import { appendFileSync } from "node:fs";
const write = (record) => appendFileSync(${JSON.stringify(path)}, JSON.stringify(record) + "\\n", { mode: ${PRIVATE_FILE} });
const models = new Map();
export const OmaTap = async () => ({
  event: async ({ event: { type, properties: { info, part, status } = {} } }) => {
    if (type === "message.updated" && info?.modelID && !models.has(info.id)) {
      models.set(info.id, info.providerID + "/" + info.modelID);
      write({ type: "model", name: models.get(info.id) });
    }
    if (type === "session.status" && status?.type === "retry") write({ ...status, delay: status.next - Date.now() });
    if (type !== "message.part.updated") return;
    if (part?.type === "step-finish") write({ ...part, model: models.get(part.messageID) });
    if (part?.type === "tool") write({ type: "tool", id: part.id, status: part.state?.status });
  },
});
`;

export const opencodeTap: Tap = { install, createReader };

function install(path: string, env: Variables): Variables {
  const config = parseObject(env.OPENCODE_CONFIG_CONTENT?.trim() || "{}");
  if (!config) return {};
  const file = `${path}.mjs`;
  createLogFile(file, pluginWritingTo(path));
  const plugin = [...(Array.isArray(config.plugin) ? config.plugin : []), pathToFileURL(file).href];
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }) };
}

function createReader(): StreamReader {
  return jsonLines((record): AgentEvent[] => {
    if (record.type === "model") return [{ type: "model", name: asText(record.name), mayBeBilled: true }];
    if (record.type === "step-finish") return stepEvents(record);
    if (record.type === "tool") return callEvent(record.id, record.status === "running");
    return record.type === "retry" ? retryEvents(record) : [];
  });
}

function retryEvents({ message, attempt, next, delay }: Fields): AgentEvent[] {
  const failure = failureOf(asText(message) || "API error");
  const resetsAt = fromEpochSeconds(asAmount(next) / 1000);
  const isLongSleep = asAmount(delay) > LONGEST_RETRY_DELAY_MS && failure.kind !== "outage";
  if (isLongSleep) return [{ type: "hopeless", failure: { ...failure, kind: "usage-limit", resetsAt } }];
  // opencode retries only rate limits and outages.
  return streakEvent(failure.kind === "other" ? { ...failure, kind: "outage" } : failure, asAmount(attempt));
}
