// Codex prints its usage only when a turn ends, and leaves out subagents. Each thread records every reply in a
// "rollout" file of its own.
import { basename, join } from "node:path";
import type { Variables } from "../../process/environment";
import { readHead } from "../../session/logs";
import { countsWithinInput, sumOfCounts, type TokenCounts } from "../charges";
import { modelEvent, replyEvent, windowsEvent } from "../events";
import type { AgentEvent, RunFacts, StreamReader, Transcripts } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";
import { homeOf, pathsIn } from "../transcripts";

const DAY_MS = 86_400_000;
const ID_LENGTH = 36;
/** The ids come first in a rollout's first record, ahead of the long instructions. */
const HEAD_BYTES = 4096;
const RELATIVES = /"(?:session_id|parent_thread_id)": ?"([\w-]+)"/g;

export const rollouts: Transcripts = { search, createReader };

export function codexHome(env: Variables): string {
  return env.CODEX_HOME || join(homeOf(env), ".codex");
}

export function countsOf(value: unknown): TokenCounts {
  const usage = asFields(value);
  return countsWithinInput({
    input: usage.input_tokens,
    cacheRead: usage.cached_input_tokens,
    cacheWrite: usage.cache_write_input_tokens,
    output: usage.output_tokens,
  });
}

function search({ conversation, env }: RunFacts): () => string[] {
  const sessions = join(codexHome(env), "sessions");
  const family = new Map<string, string | undefined>([[conversation, undefined]]);
  const strangers = new Set<string>();
  const began = timeOf(conversation);
  return () => {
    const days = new Set([...daysAround(began, Date.now()).map((day) => join(sessions, day)), ...latestDay(sessions)]);
    for (const path of [...days].flatMap((day) => pathsIn(day).sort())) {
      const name = basename(path, ".jsonl");
      const thread = name.endsWith(`-${conversation}`) ? conversation : name.slice(-ID_LENGTH);
      if (thread === conversation) family.set(thread, path);
      if (family.has(thread) || strangers.has(path)) continue;
      const head = readStart(path);
      if ([...head.matchAll(RELATIVES)].some(([, id = ""]) => family.has(id))) family.set(thread, path);
      else if (Buffer.byteLength(head) >= HEAD_BYTES) strangers.add(path);
    }
    return [...family.values()].filter((path) => path !== undefined);
  };
}

function createReader(path: string, { isEarlier }: RunFacts): StreamReader {
  let model: string | undefined;
  let hasUsageRecords = false;
  let lastTotal = 0;

  /** Older versions write only these, and may repeat one. */
  function readTokenCount(info: Fields): AgentEvent[] {
    const total = sumOfCounts(countsOf(info.total_token_usage));
    if (hasUsageRecords || total === 0 || total === lastTotal) return [];
    lastTotal = total;
    return replyEvent(`${path}:${total}`, { model, counts: countsOf(info.last_token_usage) });
  }

  function read(type: unknown, payload: Fields): AgentEvent[] {
    if (type === "turn_context") {
      model = asText(payload.model) || model;
      return modelEvent(model);
    }
    if (type === "token_usage_record") {
      hasUsageRecords = true;
      const id = asText(payload.response_id) || `${path}:${++lastTotal}`;
      return replyEvent(id, { model: asText(payload.model) || model, counts: countsOf(payload.usage) });
    }
    if (payload.type !== "token_count") return [];
    return [...readTokenCount(asFields(payload.info)), ...readWindows(asFields(payload.rate_limits))];
  }

  return jsonLines((record): AgentEvent[] => {
    const events = read(record.type, asFields(record.payload));
    return isEarlier(record) ? [] : events;
  });
}

function readWindows({ primary, secondary }: Fields): AgentEvent[] {
  const resetOf = ({ resets_at, resets_in_seconds: delay }: Fields): unknown =>
    resets_at ?? Date.now() / 1000 + asAmount(delay);
  return windowsEvent([primary, secondary].map(asFields).map((window) => [window.used_percent, resetOf(window)]));
}

function readStart(path: string): string {
  try {
    return readHead(path, HEAD_BYTES);
  } catch {
    return "";
  }
}

/** A thread's id is a UUIDv7, which starts with its time. */
function timeOf(thread: string): number {
  return Number.parseInt(thread.replace("-", "").slice(0, 12), 16);
}

/** Codex's clock need not be oma's, as in a container. */
function latestDay(sessions: string): string[] {
  const latestIn = (folder: string): string[] =>
    pathsIn(folder)
      .filter((path) => /^\d+$/.test(basename(path)))
      .sort()
      .slice(-1);
  return latestIn(sessions).flatMap(latestIn).flatMap(latestIn);
}

/** A folder is named for a day in Codex's time zone. */
function daysAround(...times: number[]): string[] {
  const instants = times.filter(Number.isFinite).flatMap((time) => [time - DAY_MS, time, time + DAY_MS]);
  return [...new Set(instants.map((time) => new Date(time).toISOString().slice(0, 10).replaceAll("-", "/")))];
}
