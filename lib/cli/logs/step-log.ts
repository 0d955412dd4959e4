import { resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { LIMITS, mebibytes } from "../../config/limits";
import type { Piece } from "../../journal/follower";
import { LogFollower } from "../../session/log-follower";
import { stderrLogOf } from "../../session/logs";
import type { AgentEvent, StreamReader } from "../../vendors/interpreter";
import { BUILT_IN_VENDORS } from "../../vendors/registry";

/** `output` and `stderr` are stretches of a plain log, newlines and all. The rest are whole messages of an agent. */
export interface Entry {
  type: "output" | "stderr" | "text" | "tool" | "tool-output" | "notice" | "error";
  text: string;
}

export interface LogReading {
  /** Nothing more will be written, so a last line without a newline is whole. */
  isOver: boolean;
  /** Skips all but the end of each file. */
  lastBytes?: number;
}

/** A longer line of plain output is shown in several pieces. */
const PLAIN_LINE_BYTES = 64 * 1024;

const TOO_LONG: Entry = {
  type: "notice",
  text: `a line of over ${mebibytes(LIMITS.streamLineBytes)} is left out; "oma agent logs --raw" shows it`,
};

/** What one step has written. Each reading gives what is new since the last. */
export class StepLog {
  readonly #read?: StreamReader;
  readonly #stdout: LogFollower;
  readonly #stderr?: LogFollower;
  readonly #decoders = { output: new StringDecoder(), stderr: new StringDecoder() };

  constructor(folder: string, { log = "", step, vendor }: { log?: string; step: string; vendor?: string }) {
    const path = resolve(folder, log);
    this.#read = BUILT_IN_VENDORS.find(({ name }) => name === vendor)?.createReader?.();
    this.#stdout = new LogFollower(path, this.#read ? LIMITS.streamLineBytes : PLAIN_LINE_BYTES);
    this.#stderr = step === "agent" ? new LogFollower(stderrLogOf(path), PLAIN_LINE_BYTES) : undefined;
  }

  get isPlain(): boolean {
    return this.#read === undefined;
  }

  *pieces({ isOver, lastBytes = Infinity }: LogReading): Generator<Piece & { source: "output" | "stderr" }> {
    for (const file of this.#stderr ? [this.#stdout, this.#stderr] : [this.#stdout]) {
      const source = file === this.#stdout ? "output" : "stderr";
      // Measured once, so that a flood cannot keep the reader here.
      const end = file.measure();
      const hasGrown = end > file.position;
      file.skipTo(end - lastBytes);
      while (file.position < end) {
        const piece = file.readPiece();
        if (!piece) break;
        if (piece.bytes.length > 0) yield { ...piece, source };
      }
      // A prompt or a row of dots is shown once it has stood still; half a line of JSON never is.
      if (!isOver && (hasGrown || (!this.isPlain && source === "output"))) continue;
      const unfinished = file.takeUnfinishedPiece();
      if (unfinished.bytes.length > 0) yield { ...unfinished, source };
    }
  }

  /** One batch for each piece, so that the caller can keep pace with its reader. */
  *entries(reading: LogReading): Generator<Entry[]> {
    for (const piece of this.pieces(reading)) {
      if (this.#read && piece.source === "output") yield readStream(piece, this.#read);
      else yield [{ type: piece.source, text: this.#decoders[piece.source].write(piece.bytes) }];
    }
  }
}

function readStream({ bytes, isRest }: Piece, read: StreamReader): Entry[] {
  if (bytes.length > LIMITS.streamLineBytes && !bytes.includes("\n")) return [TOO_LONG];
  const lines = bytes.toString().split("\n");
  return lines.slice(isRest ? 1 : 0).flatMap((line): Entry[] => {
    if (line.startsWith("{")) return read(line).flatMap(entriesOf);
    // A wrapper's banner, or a CLI that the config has set up to print text.
    return line.trim() === "" ? [] : [{ type: "output", text: `${line}\n` }];
  });
}

function entriesOf(event: AgentEvent): Entry[] {
  switch (event.type) {
    case "text":
    case "tool":
    case "tool-output":
    case "notice":
      return [event];
    case "denied":
      return [{ type: "notice", text: `a call to ${event.tool} was denied` }];
    case "hopeless":
    case "end":
      return event.failure ? [{ type: "error", text: event.failure.message }] : [];
    default:
      return [];
  }
}
