import { closeSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { sizeOf } from "../session/logs";
import { drained, isBroken, mayBeTerminal, send } from "./output";
import { plainText } from "./plain-text";

const CHUNK_BYTES = 256 * 1024;

/** Copies a file, or what it has gained, to stdout or stderr, at the pace of the reader. */
export class FileCopier {
  #position = 0;
  readonly #decoder?: StringDecoder;
  endsWithNewline = true;

  /** With `asPlainText`, nothing in the file can drive a terminal. */
  constructor(
    readonly path: string,
    readonly target: number,
    { asPlainText }: { asPlainText: boolean },
  ) {
    this.#decoder = asPlainText ? new StringDecoder() : undefined;
  }

  async catchUp(): Promise<void> {
    if (sizeOf(this.path) <= this.#position) return;
    const fd = openSync(this.path, "r");
    try {
      while (!isBroken(this.target)) {
        const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
        const bytes = chunk.subarray(0, readSync(fd, chunk, 0, CHUNK_BYTES, this.#position));
        if (bytes.length === 0) break;
        this.#position += bytes.length;
        this.endsWithNewline = bytes.at(-1) === 0x0a;
        send(this.target, this.#decoder ? plainText(this.#decoder.write(bytes)) : bytes);
        await drained();
      }
    } finally {
      closeSync(fd);
    }
  }
}

/** Whole, and ending in a newline. Only a terminal gets it without its control characters. */
export async function printFile(path: string, target: number): Promise<void> {
  const copier = new FileCopier(path, target, { asPlainText: mayBeTerminal(target) });
  await copier.catchUp();
  if (!copier.endsWithNewline) send(target, "\n");
}
