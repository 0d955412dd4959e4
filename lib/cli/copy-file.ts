import { StringDecoder } from "node:string_decoder";
import { LogFollower } from "../session/log-follower";
import { drained, isBroken, mayBeTerminal, send } from "./output";
import { plainText } from "./plain-text";

/** Copies a log, or what it has gained, to stdout or stderr, at the pace of the reader. */
export class FileCopier {
  readonly #log: LogFollower;
  readonly #decoder?: StringDecoder;
  endsWithNewline = true;

  /** With `asPlainText`, nothing in the file can drive a terminal. */
  constructor(
    path: string,
    readonly target: number,
    { asPlainText }: { asPlainText: boolean },
  ) {
    this.#log = new LogFollower(path, 0);
    this.#decoder = asPlainText ? new StringDecoder() : undefined;
  }

  /** Goes as far as the log went at the call, so that a flood on one log cannot starve another. */
  async catchUp(): Promise<void> {
    const end = this.#log.measure();
    while (this.#log.position < end && !isBroken(this.target)) {
      const piece = this.#log.readPiece();
      if (!piece) break;
      for (const { bytes } of [piece, this.#log.takeUnfinishedPiece()]) this.#send(bytes);
      await drained();
    }
  }

  #send(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.endsWithNewline = bytes.at(-1) === 0x0a;
    send(this.target, this.#decoder ? plainText(this.#decoder.write(bytes)) : bytes);
  }
}

/** Whole, and ending in a newline. Only a terminal gets it without its control characters. */
export async function printFile(path: string, target: number): Promise<void> {
  const copier = new FileCopier(path, target, { asPlainText: mayBeTerminal(target) });
  await copier.catchUp();
  if (!copier.endsWithNewline) send(target, "\n");
}
