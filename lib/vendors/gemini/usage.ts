// Gemini CLI prints its usage only when the run ends, but records it with each reply in a chat file.
import { homedir } from "node:os";
import { join } from "node:path";
import { usageBeyond } from "../../journal/usage";
import type { Transcript } from "../interpreter";
import { asAmount, asFields, jsonLines } from "../json-lines";
import { findFile, namesIn } from "../transcripts";

/** Of Gemini's counts, only the total includes the model's thinking. */
export function uncachedTokens(total: unknown, cached: unknown): number {
  return asAmount(asAmount(total) - asAmount(cached));
}

export const chatFile: Transcript = {
  find(conversation, env) {
    const projects = join(env.GEMINI_CLI_HOME || env.HOME || homedir(), ".gemini", "tmp");
    const folders = namesIn(projects).map((project) => join(projects, project, "chats"));
    return findFile(folders, `-${conversation.slice(0, 8)}.jsonl`);
  },
  createReader(earlier) {
    let tokens = 0;
    let lastReply: unknown;
    return jsonLines((record) => {
      // The latest reply is written again whenever one of its tool calls moves on.
      if (record.type !== "gemini" || !record.tokens || record.id === lastReply) return [];
      lastReply = record.id;
      const counts = asFields(record.tokens);
      tokens += uncachedTokens(counts.total, counts.cached);
      return [{ type: "usage", usage: usageBeyond({ tokens, costUsd: 0 }, earlier) }];
    });
  },
};
