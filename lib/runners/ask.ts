import type { Readable } from "node:stream";
import { formatDuration } from "../config/time";
import { OmaError } from "../errors";
import { Tethered, type TetheredCall } from "./tethered";

const MAX_ANSWER_BYTES = 2 ** 28;

export interface Question extends TetheredCall {
  input?: string | Buffer | Readable;
  patienceMs: number;
  signal?: AbortSignal;
  /** Takes the output piece by piece, in place of the answer. */
  onOutput?(piece: Buffer): Promise<void>;
}

/** Runs a program to its end, and gives its stdout. Throws with its own words if it fails. */
export async function ask(question: Question): Promise<Buffer> {
  const { argv, input = "", patienceMs, signal, onOutput } = question;
  signal?.throwIfAborted();
  const program = new Tethered(question);
  let fault: string | undefined;
  const giveUp = (why: string): void => {
    fault ??= `${argv[0]} ${why}`;
    void program.stop();
  };
  const onAbort = (): void => giveUp("was stopped");
  const timer = setTimeout(() => giveUp(`gave no answer in ${formatDuration(patienceMs)}`), patienceMs);
  signal?.addEventListener("abort", onAbort);
  if (typeof input === "string" || Buffer.isBuffer(input)) program.stdin.end(input);
  else input.on("error", (error) => giveUp(`lost its input: ${error.message}`)).pipe(program.stdin);

  const pieces: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const piece of program.stdout as AsyncIterable<Buffer>) {
      timer.refresh();
      if (onOutput) await onOutput(piece);
      else if (bytes > MAX_ANSWER_BYTES) giveUp("gave too long an answer");
      else pieces.push(piece);
      bytes += piece.length;
    }
    const code = await program.exitCode;
    if (code !== 0 || fault) throw new OmaError(fault ?? (program.complaint || `${argv[0]} exited with ${code}`));
    return Buffer.concat(pieces);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
    await program.stop();
  }
}
