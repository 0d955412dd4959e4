import { closeSync, openSync } from "node:fs";
import { LIMITS } from "../../config/limits";
import { LineReader } from "../../journal/line-reader";
import { PRIVATE_FILE } from "../../journal/store/locations";
import { addUsage, NO_USAGE, type Usage, usageBeyond } from "../../journal/usage";
import { nextTurn } from "../../process/wait";
import { stderrLogOf } from "../../session/logs";
import type { Session } from "../../session/session";
import type { AgentEvent, AgentFailure, StreamReader } from "../../vendors/interpreter";
import type { AgentRequest } from "../../vendors/launcher";
import type { Vendor } from "../../vendors/vendor";

interface StreamSource {
  session: Session;
  task: string;
  vendor: Vendor;
  /** The agent's, which says where its vendor keeps transcripts. */
  env: AgentRequest["env"];
  log: string;
  read: StreamReader;
  /** What the conversation had been charged before this run. */
  earlier: Usage;
  /** What this run has been charged already. */
  counted?: Usage;
}

interface FollowedFile {
  lines: LineReader;
  read: StreamReader;
}

/** Follows the files to which an agent writes, and records its conversation and usage. */
export class AgentStream {
  answer?: string;
  ended?: { failure?: AgentFailure };
  /** It has said or done something. */
  wasActive = false;
  isThrottled = false;
  readonly deniedTools = new Set<string>();
  readonly #source: StreamSource;
  readonly #files: FollowedFile[] = [];
  #hasTranscript = false;
  #isSettled = false;
  #counted: Usage;
  #total: Usage;
  #conversation?: string;
  #reading?: Promise<void>;

  constructor(source: StreamSource) {
    this.#source = source;
    this.#total = this.#counted = source.counted ?? NO_USAGE;
    const { log, read, vendor } = source;
    this.#follow(log, read);
    if (vendor.readStderr) this.#follow(stderrLogOf(log), vendor.readStderr);
  }

  get bytesRead(): number {
    return this.#files.reduce((sum, { lines }) => sum + lines.position, 0);
  }

  /** Reads what is new, a piece per turn of the event loop, so that a flood cannot delay a stop. */
  catchUp(): Promise<void> {
    this.#reading ??= this.#readToEnd().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  /** Keeps the outcome as it stands: a CLI may answer the stop that follows with an error of its own. */
  settle(): void {
    this.#isSettled = true;
  }

  async finish(): Promise<void> {
    try {
      await this.#reading;
      await this.catchUp();
      for (const file of this.#files) this.#take(file, file.lines.takeUnfinished());
    } finally {
      for (const { lines } of this.#files) closeSync(lines.file.fd);
    }
  }

  #follow(path: string, read: StreamReader, flags = "a+"): void {
    const file = { fd: openSync(path, flags, PRIVATE_FILE) };
    this.#files.push({ lines: new LineReader(file, LIMITS.streamLineBytes), read });
  }

  #followTranscript(): void {
    const { vendor, env, earlier } = this.#source;
    if (!vendor.transcript || this.#hasTranscript || this.#conversation === undefined) return;
    const path = vendor.transcript.find(this.#conversation, env);
    if (path === undefined) return;
    this.#hasTranscript = true;
    try {
      this.#follow(path, vendor.transcript.createReader(earlier), "r");
    } catch {
      // The file is the vendor's. Without it, usage still comes from stdout at the end.
    }
  }

  async #readToEnd(): Promise<void> {
    let pieces = 0;
    for (const file of this.#files) {
      for (let lines = file.lines.read(); lines; lines = file.lines.read()) {
        this.#take(file, lines);
        if (++pieces % 4 === 0) await nextTurn();
      }
      this.#followTranscript();
    }
  }

  #take({ read }: FollowedFile, lines: string[]): void {
    for (const line of lines) for (const event of read(line)) this.#hear(event);
    const { session, task, vendor } = this.#source;
    const fresh = usageBeyond(this.#total, this.#counted);
    if (fresh.tokens === 0 && fresh.costUsd < 1e-12) return;
    this.#counted = addUsage(this.#counted, fresh);
    session.quotas.recordUsage(task, vendor.name, fresh);
  }

  #hear(event: AgentEvent): void {
    const { session, task, vendor, earlier } = this.#source;
    switch (event.type) {
      case "conversation":
        if (this.#conversation !== undefined) break;
        this.#conversation = event.id;
        session.ledger.record({
          type: "conversation",
          task,
          vendor: vendor.name,
          id: event.id,
          charged: addUsage(earlier, this.#counted),
        });
        break;
      case "text":
      case "tool":
        this.wasActive = true;
        break;
      case "usage":
        // Two files may report it, and either may be ahead.
        this.#total = addUsage(this.#total, usageBeyond(event.usage, this.#total));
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
        if (!this.#isSettled) this.ended = event;
        break;
    }
  }
}
