// Claude Code repeats a reply's usage in several events, and the first of them has a placeholder for its output.
import { join } from "node:path";
import { type Charge, mapCounts, type TokenCounts, tokenCounts } from "../charges";
import { replyEvent } from "../events";
import type { AgentEvent, ModelQuestion, Transcripts } from "../interpreter";
import { asAmount, asFields, asText, type Fields, jsonLines } from "../json-lines";
import { namedModel } from "../models";
import { homeOf, projectHolding, recordFilesIn } from "../transcripts";

const OWN_MODELS = /claude|opus|sonnet|haiku|fable|^(?:default|best)$|^arn:/i;

/** Follows the usage in one run's stdout. */
export class ClaudeUsage {
  /** The reply that is being streamed, by the tool call of the subagent that gets it. */
  readonly #streaming = new Map<unknown, Fields>();
  readonly #settled: Charge[] = [];

  readPartial(event: Fields): AgentEvent[] {
    const partial = asFields(event.event);
    const agent = event.parent_tool_use_id ?? null;
    if (partial.type === "message_start") {
      this.#streaming.set(agent, asFields(partial.message));
      return messageEvents(partial.message);
    }
    const opening = this.#streaming.get(agent);
    if (partial.type !== "message_delta" || !opening) return [];
    return messageEvents({ ...opening, usage: { ...asFields(opening.usage), ...withoutNulls(partial.usage) } });
  }

  /** Older versions give only `modelUsage`, which may include earlier runs, and the oldest give only `usage`. */
  readResult(result: Fields): AgentEvent[] {
    if (result.model_usage_since_last_result !== undefined) {
      this.#settled.push(...chargesByModel(result.model_usage_since_last_result));
      return [{ type: "total", covers: "run", charges: [...this.#settled] }];
    }
    const charges = chargesByModel(result.modelUsage);
    const hasCostsByModel = Object.values(asFields(result.modelUsage)).some((usage) => "costUSD" in asFields(usage));
    const costUsd = (!hasCostsByModel && asAmount(result.total_cost_usd)) || undefined;
    return [
      { type: "total", covers: "run", charges: [{ counts: countsOf(result.usage), costUsd }] },
      { type: "total", covers: "conversation", charges },
    ];
  }
}

export function messageEvents(value: unknown): AgentEvent[] {
  const { id, model, usage } = asFields(value);
  return replyEvent(asText(id), { model: asText(model) || undefined, counts: countsOf(usage) });
}

/** Only a subagent's transcript has its true output counts. A stopped Claude Code writes its cost to its own. */
export const claudeTranscripts: Transcripts = {
  search({ conversation, env }) {
    const projects = join(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude"), "projects");
    const file = `${conversation}.jsonl`;
    let project: string | undefined;
    return () => {
      project ??= projectHolding(projects, file) ?? projectHolding(projects, conversation);
      return project === undefined ? [] : [join(project, file), ...recordFilesIn(join(project, conversation))];
    };
  },
  createReader(_path, { isEarlier }) {
    let hasReachedRun = false;
    /** The sums from which Claude Code went on counting when it resumed. */
    let restored: Charge[] = [];
    return jsonLines((record): AgentEvent[] => {
      if (record.type === "assistant" && !isEarlier(record)) {
        hasReachedRun = true;
        return messageEvents(record.message);
      }
      if (record.type !== "cost-state" || record.hasUnknownModelCost) return [];
      const charges = chargesByModel(record.modelUsage);
      if (hasReachedRun)
        return [{ type: "total", covers: "run", charges: charges.map((one) => beyond(one, restored)) }];
      restored = charges;
      return [];
    });
  },
};

/** Claude Code prices Anthropic's models, but not those that a gateway serves in their place. */
export function foreseeClaudeModel(question: ModelQuestion): string | undefined {
  const model = namedModel(question) ?? question.env.ANTHROPIC_MODEL;
  return model && !OWN_MODELS.test(model) ? model : undefined;
}

function beyond({ model, counts, costUsd = 0, isGuess }: Charge, earlier: Charge[]): Charge {
  const before = earlier.find((charge) => charge.model === model);
  return {
    model,
    isGuess,
    counts: mapCounts((tokenClass) => asAmount(counts[tokenClass] - (before?.counts[tokenClass] ?? 0))),
    costUsd: asAmount(costUsd - (before?.costUsd ?? 0)) || undefined,
  };
}

function countsOf(value: unknown): TokenCounts {
  const usage = asFields(value);
  const longCacheWrite = asAmount(asFields(usage.cache_creation).ephemeral_1h_input_tokens);
  return tokenCounts({
    input: usage.input_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: asAmount(usage.cache_creation_input_tokens) - longCacheWrite,
    longCacheWrite,
    output: usage.output_tokens,
  });
}

function chargesByModel(byModel: unknown): Charge[] {
  return Object.entries(asFields(byModel)).map(([model, value]) => {
    const usage = asFields(value);
    const counts = tokenCounts({
      input: usage.inputTokens,
      cacheRead: usage.cacheReadInputTokens,
      cacheWrite: usage.cacheCreationInputTokens,
      output: usage.outputTokens,
    });
    // For a model that it does not know, Claude Code gives a guess. Older versions do not say when.
    const costUsd = (usage.costBasis !== "unknown" && asAmount(usage.costUSD)) || undefined;
    return { model, counts, costUsd, isGuess: !OWN_MODELS.test(model) };
  });
}

function withoutNulls(value: unknown): Fields {
  return Object.fromEntries(Object.entries(asFields(value)).filter(([, field]) => field !== null));
}
