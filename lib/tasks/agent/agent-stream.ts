import { nextTurn } from "../../process/wait";
import { stderrLogOf } from "../../session/logs";
import type { Scope } from "../../session/scope";
import type { AgentEvent, AgentSite, SpendEvent } from "../../vendors/interpreter";
import type { Fields } from "../../vendors/json-lines";
import { isOlder } from "../../vendors/transcripts";
import type { Vendor } from "../../vendors/vendor";
import { type FollowedFile, followLines } from "./followed-file";
import { Progress } from "./progress";
import type { RunAccount } from "./run-account";
import { TranscriptSearch } from "./transcript-search";

/** How long a backlog may hold up the exit after a stop. */
const PATIENCE_AFTER_STOP_MS = 500;

export interface StreamSource extends AgentSite {
  vendor: Vendor;
  log: string;
  account: RunAccount;
  /** A record of the CLI's that is older than this belongs to an earlier run of the conversation. */
  since: number;
}

/** Where a vendor's tap writes, given where its stdout goes. */
export function tapFileOf(log: string): string {
  return log.replace(/\.log$/, ".tap.jsonl");
}

/** Follows the files to which an agent's CLI writes: its output, and its own records of the conversation. */
export class AgentStream {
  readonly progress: Progress = new Progress();
  readonly #source: StreamSource;
  readonly #files = new Map<string, FollowedFile>();
  #search?: TranscriptSearch;
  #hasTranscript = false;
  #hasRunBegun = true;
  #reading?: Promise<void>;
  #giveUpAt = Infinity;

  constructor(source: StreamSource) {
    const { log, vendor } = source;
    // A tap names the model of the replies on stdout, so it comes first.
    const readers = [
      [tapFileOf(log), vendor.tap?.createReader()],
      [log, vendor.createReader?.()],
      [stderrLogOf(log), vendor.readStderr],
    ] as const;
    this.#source = source;
    for (const [path, read] of readers) if (read) this.#files.set(path, followLines(path, read));
  }

  /** The CLI's own records were expected, and have not been found. */
  get lacksTranscript(): boolean {
    return this.#source.vendor.transcripts !== undefined && !this.#hasTranscript;
  }

  get paths(): string[] {
    return [...this.#files.keys()];
  }

  /** Call it before the CLI starts: all that a conversation's records hold by then is old, whatever times they give. */
  async passOverEarlierRuns(conversation: string): Promise<void> {
    this.#hasRunBegun = false;
    this.#followTranscripts(conversation);
    await this.catchUp();
    this.#hasRunBegun = true;
  }

  /** Reads what is new, a piece per turn of the event loop, so that a flood cannot delay a stop. */
  catchUp(): Promise<void> {
    this.#reading ??= this.#readToEnd().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  /** Like `catchUp`, in a pass that begins after this call. */
  async catchUpAfresh(): Promise<void> {
    await this.#reading;
    this.#search?.makeDue();
    await this.catchUp();
  }

  /** Call it once the CLI is gone. After `scope` has stopped, only the end of a long backlog is read. */
  async finish(scope: Scope): Promise<void> {
    const stopListening = scope.onStop(() => {
      this.#giveUpAt = performance.now() + PATIENCE_AFTER_STOP_MS;
    });
    try {
      await this.catchUpAfresh();
      for (const file of this.#files.values()) await this.#take(file.readRest());
    } finally {
      stopListening();
    }
  }

  /** The files take turns, so that a flood in one does not hide the spend in another. */
  async #readToEnd(): Promise<void> {
    for (let hasRead = true; hasRead; ) {
      if (performance.now() > this.#giveUpAt) this.#skipBacklog();
      this.#followTranscripts();
      hasRead = false;
      for (const file of this.#files.values()) {
        const events = file.read();
        if (!events) continue;
        hasRead = true;
        await this.#take(events);
        await nextTurn();
      }
    }
  }

  #skipBacklog(): void {
    const skipped = [...this.#files.values()].reduce((sum, file) => sum + file.skipToTail(), 0);
    if (skipped === 0) return;
    this.#source.account.noteUncounted(`any usage in ${skipped} bytes of output that were left unread after the stop`);
  }

  #followTranscripts(conversation = this.progress.conversation): void {
    const { vendor, cwd, env, since } = this.#source;
    const { transcripts } = vendor;
    if (!transcripts || conversation === undefined) return;
    if (this.#search?.conversation !== conversation) {
      const isEarlier = (record: Fields): boolean => !this.#hasRunBegun || isOlder(record, since);
      this.#search = new TranscriptSearch(transcripts, { cwd, env, conversation, isEarlier });
    }
    if (this.#search.addTo(this.#files)) this.#hasTranscript = true;
  }

  async #take(events: AgentEvent[]): Promise<void> {
    const { account } = this.#source;
    await account.charge(events.filter(isAboutSpend));
    const isNamed = this.progress.conversation !== undefined;
    for (const event of events) if (!isAboutSpend(event)) this.progress.hear(event);
    if (!isNamed && this.progress.conversation !== undefined) account.recordConversation(this.progress.conversation);
  }
}

function isAboutSpend(event: AgentEvent): event is SpendEvent {
  return event.type === "reply" || event.type === "total" || event.type === "model";
}
