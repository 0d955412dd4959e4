import type { RunFacts, Transcripts } from "../../vendors/interpreter";
import { type FollowedFile, followDocument, followLines } from "./followed-file";

/** A CLI makes its first file at about the time when it names the conversation, so the first searches are not spaced. */
const EAGER_SEARCHES = 40;
const INTERVAL_MS = 100;

/** Finds a CLI's own records of one conversation, as they appear. */
export class TranscriptSearch {
  readonly conversation: string;
  readonly #search: () => string[];
  readonly #open: (path: string) => FollowedFile;
  #searches = 0;
  #dueAt = 0;

  constructor(transcripts: Transcripts, run: RunFacts) {
    this.conversation = run.conversation;
    this.#search = transcripts.search(run);
    this.#open = (path) =>
      (path.endsWith(".json") ? followDocument : followLines)(path, transcripts.createReader(path, run));
  }

  /** Adds what is new to `files`, if a search is due. Returns whether there was anything. */
  addTo(files: Map<string, FollowedFile>): boolean {
    if (performance.now() < this.#dueAt) return false;
    const paths = this.#search();
    const found = paths.filter((path) => !files.has(path));
    for (const path of found) files.set(path, tolerant(this.#open(path)));
    if (paths.length > 0 || ++this.#searches > EAGER_SEARCHES) this.#dueAt = performance.now() + INTERVAL_MS;
    return found.length > 0;
  }

  makeDue(): void {
    this.#dueAt = 0;
  }
}

/** A transcript is the vendor's file. If it cannot be read, usage still comes from stdout. */
function tolerant(file: FollowedFile): FollowedFile {
  const read: FollowedFile["read"] = () => {
    try {
      return file.read();
    } catch {
      return undefined;
    }
  };
  return { ...file, read };
}
