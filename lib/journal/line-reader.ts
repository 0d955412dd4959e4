import { readSync } from "node:fs";
import { Follower } from "./follower";

/** Follows a file that its caller holds open. For a log, which may lose its middle, there is `LogFollower`. */
export class LineReader extends Follower {
  constructor(
    readonly file: { readonly fd: number },
    maxLineBytes?: number,
  ) {
    super(maxLineBytes);
  }

  protected fetch(buffer: Buffer): number {
    const count = readSync(this.file.fd, buffer, 0, buffer.length, this.position);
    this.position += count;
    return count;
  }
}
