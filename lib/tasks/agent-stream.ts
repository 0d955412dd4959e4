import { closeSync, openSync } from "node:fs";
import { LIMITS } from "../config/limits";
import { LineReader } from "../session/line-reader";
import { PRIVATE_FILE } from "../session/locations";
import type { Session } from "../session/session";
import { addUsage, NO_USAGE, type Usage, usageBeyond } from "../session/usage";
import type { AgentEvent, AgentFailure, StreamReader } from "../vendors/vendor";

interface StreamSource {
  session: Session;
  task: string;
  vendor: string;
  log: string;
  read: StreamReader;
  /** What the conversation had been charged before this run. */
  earlier: Usage;
  /** What this run has been charged already. */
  counted?: Usage;
}

/** Follows the log to which an agent writes, and records its conversation and usage. */
export class AgentStream {
  answer?: string;
  ended?: { failure?: AgentFailure };
  /** It has said or done something. */
  wasActive = false;
  isThrottled = false;
  readonly deniedTools = new Set<string>();
  readonly #source: StreamSource;
  readonly #lines: LineReader;
  #counted: Usage;
  #total: Usage;
  #conversation?: string;
  #reading?: Promise<void>;

  constructor(source: StreamSource) {
    this.#source = source;
    this.#total = this.#counted = source.counted ?? NO_USAGE;
    this.#lines = new LineReader(openSync(source.log, "a+", PRIVATE_FILE), LIMITS.streamLineBytes);
  }

  /** Reads what is new, a piece per turn of the event loop, so that a flood cannot delay a stop. */
  catchUp(): Promise<void> {
    this.#reading ??= this.#readToEnd().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async finish(): Promise<void> {
    try {
      await this.#reading;
      await this.catchUp();
      this.#take(this.#lines.takeUnfinished());
    } finally {
      closeSync(this.#lines.fd);
    }
  }

  async #readToEnd(): Promise<void> {
    let pieces = 0;
    for (let lines = this.#lines.read(); lines; lines = this.#lines.read()) {
      this.#take(lines);
      if (++pieces % 4 === 0) await new Promise(setImmediate);
    }
  }

  #take(lines: string[]): void {
    for (const line of lines) for (const event of this.#source.read(line)) this.#hear(event);
    const { session, task, vendor } = this.#source;
    const fresh = usageBeyond(this.#total, this.#counted);
    if (fresh.tokens === 0 && fresh.costUsd < 1e-12) return;
    this.#counted = addUsage(this.#counted, fresh);
    session.recordUsage(task, vendor, fresh);
  }

  #hear(event: AgentEvent): void {
    const { session, task, vendor, earlier } = this.#source;
    switch (event.type) {
      case "conversation":
        if (this.#conversation !== undefined) break;
        this.#conversation = event.id;
        session.record({ type: "conversation", task, vendor, id: event.id, charged: addUsage(earlier, this.#counted) });
        break;
      case "text":
      case "tool":
        this.wasActive = true;
        break;
      case "usage":
        this.#total = event.usage;
        break;
      case "denied":
        this.deniedTools.add(event.tool);
        break;
      case "answer":
        this.answer = event.text;
        break;
      case "throttled":
        this.isThrottled = true;
        break;
      case "end":
        this.ended = event;
        break;
    }
  }
}
