// Codex prints its usage only when a turn ends, but records it after each reply in a "rollout" file.
import { homedir } from "node:os";
import { join } from "node:path";
import { type Usage, usageBeyond } from "../../journal/usage";
import type { AgentEvent, Transcript } from "../interpreter";
import { asAmount, asFields, jsonLines } from "../json-lines";
import { findFile } from "../transcripts";

const DAY_MS = 86_400_000;

/** Codex counts from the start of the thread, and its input includes what was cached. */
export function usageEvent(threadUsage: unknown, earlier: Usage): AgentEvent {
  const usage = asFields(threadUsage);
  const uncached = asAmount(asAmount(usage.input_tokens) - asAmount(usage.cached_input_tokens));
  return {
    type: "usage",
    usage: usageBeyond({ tokens: uncached + asAmount(usage.output_tokens), costUsd: 0 }, earlier),
  };
}

export const rollout: Transcript = {
  find(thread, env) {
    const sessions = join(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), "sessions");
    const folders = daysAround(thread).map((day) => join(sessions, day));
    return findFile(folders, `-${thread}.jsonl`);
  },
  createReader: (earlier) =>
    jsonLines((record) =>
      record.type === "token_usage_record" ? [usageEvent(asFields(record.payload).thread_token_usage, earlier)] : [],
    ),
};

/** A thread's id is a UUIDv7, which starts with its time. The folder is named for that day in Codex's time zone. */
function daysAround(thread: string): string[] {
  const started = Number.parseInt(thread.replace("-", "").slice(0, 12), 16);
  if (Number.isNaN(started)) return [];
  return [0, -DAY_MS, DAY_MS].map((shift) => new Date(started + shift).toISOString().slice(0, 10).replaceAll("-", "/"));
}
