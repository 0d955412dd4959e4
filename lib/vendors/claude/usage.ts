import { addUsage, NO_USAGE, type Usage, usageBeyond } from "../../journal/usage";
import type { AgentEvent } from "../interpreter";
import { asAmount, asFields, asText, type Fields } from "../json-lines";

/** Far more than the subagents that can be replying at once. */
const REMEMBERED_REPLIES = 256;

interface Counts {
  input: number;
  output: number;
}

/** Claude Code repeats a reply's usage in several events, the first of them with a placeholder for its output. */
export class ClaudeUsage {
  readonly #replies = new Map<string, Counts>();
  #streaming = "";
  #live = 0;
  #settled = NO_USAGE;

  constructor(readonly earlier: Usage) {}

  readMessage(event: Fields): AgentEvent[] {
    const message = asFields(event.message);
    return this.#count(asText(message.id), message.usage);
  }

  readPartial(event: Fields): AgentEvent[] {
    // A subagent's replies interleave with the main one, and are counted from their whole messages.
    if (event.parent_tool_use_id) return [];
    const partial = asFields(event.event);
    if (partial.type === "message_delta") return this.#count(this.#streaming, partial.usage);
    if (partial.type !== "message_start") return [];
    this.#streaming = asText(asFields(partial.message).id);
    return this.readMessage(partial);
  }

  /** `total_cost_usd` and `modelUsage` include earlier runs of the conversation, and `usage` leaves out subagents. */
  readResult(result: Fields): AgentEvent[] {
    const sinceLast = result.model_usage_since_last_result;
    if (sinceLast === undefined) {
      const total = { tokens: sumOverModels(result.modelUsage).tokens, costUsd: asAmount(result.total_cost_usd) };
      const { tokens, costUsd } = usageBeyond(total, this.earlier);
      const usage = asFields(result.usage);
      this.#settled = { tokens: Math.max(tokens, inputOf(usage) + asAmount(usage.output_tokens)), costUsd };
    } else {
      this.#settled = addUsage(this.#settled, sumOverModels(sinceLast));
    }
    this.#live = Math.max(this.#live, this.#settled.tokens);
    return this.#report();
  }

  #count(id: string, usage: unknown): AgentEvent[] {
    const fields = asFields(usage);
    const before = this.#replies.get(id) ?? { input: 0, output: 0 };
    const input = Math.max(before.input, inputOf(fields));
    const output = Math.max(before.output, asAmount(fields.output_tokens));
    const added = input - before.input + (output - before.output);
    if (added === 0) return [];

    this.#replies.delete(id);
    this.#replies.set(id, { input, output });
    if (this.#replies.size > REMEMBERED_REPLIES) this.#replies.delete(this.#replies.keys().next().value ?? "");
    this.#live += added;
    return this.#report();
  }

  #report(): AgentEvent[] {
    return [{ type: "usage", usage: { tokens: this.#live, costUsd: this.#settled.costUsd } }];
  }
}

function inputOf(usage: Fields): number {
  return asAmount(usage.input_tokens) + asAmount(usage.cache_creation_input_tokens);
}

function sumOverModels(byModel: unknown): Usage {
  const models = Object.values(asFields(byModel)).map(asFields);
  const usageOf = (model: Fields): Usage => ({
    tokens: asAmount(model.inputTokens) + asAmount(model.cacheCreationInputTokens) + asAmount(model.outputTokens),
    costUsd: asAmount(model.costUSD),
  });
  return models.map(usageOf).reduce(addUsage, NO_USAGE);
}
