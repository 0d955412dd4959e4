import { closeSync, createReadStream, existsSync, fstatSync, openSync, promises } from "node:fs";
import type { Stdio } from "../process/protocol";
import { PRIVATE_FILE } from "../session/locations";
import type { Session } from "../session/session";

/** Keeps a step's logs open while it runs, so that they outlast a `git clean` that deletes their folder. */
export class HeldLogs {
  readonly #session: Session;
  readonly #descriptors = new Map<string, number>();

  constructor(session: Session) {
    this.#session = session;
  }

  hold({ stdout, stderr }: Stdio): void {
    for (const path of new Set([stdout, stderr])) {
      if (path?.startsWith(this.#session.folder)) this.#descriptors.set(path, this.#open(path));
    }
  }

  get bytes(): number {
    return [...this.#descriptors.values()].reduce((sum, fd) => sum + fstatSync(fd).size, 0);
  }

  /** Writes back those that were deleted. */
  async release(): Promise<void> {
    try {
      for (const [path, fd] of this.#descriptors) {
        if (existsSync(path)) continue;
        closeSync(this.#open(path));
        const content = createReadStream(path, { fd, start: 0, autoClose: false });
        await promises.writeFile(path, content, { mode: PRIVATE_FILE });
      }
    } finally {
      for (const fd of this.#descriptors.values()) closeSync(fd);
    }
  }

  #open(path: string): number {
    return this.#session.createFile(() => openSync(path, "a+", PRIVATE_FILE));
  }
}
