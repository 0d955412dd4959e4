import { closeSync, createReadStream, existsSync, openSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE } from "../journal/store/locations";
import type { Stdio } from "../process/protocol";
import type { Session } from "../session/session";

export interface HeldFile {
  /** Changes when the file is written back. */
  fd: number;
}

export async function withHeldFiles<Result>(
  session: Session,
  use: (files: HeldFiles) => Promise<Result>,
): Promise<Result> {
  const files = new HeldFiles(session);
  try {
    return await use(files);
  } finally {
    files.close();
  }
}

/** Keeps prompts, logs and answers open, so that they outlast a `git clean` that deletes their folder. */
export class HeldFiles {
  readonly #files = new Map<string, HeldFile>();

  constructor(readonly session: Session) {}

  /** Creates the file if it is missing. */
  hold(path: string, flags = "a+"): HeldFile {
    const file = this.#files.get(path) ?? { fd: this.#open(path, flags) };
    this.#files.set(path, file);
    return file;
  }

  /** Those of its outputs that are kept in the session. */
  holdLogs({ stdout, stderr }: Stdio): HeldFile[] {
    return [stdout, stderr].flatMap((path) => (path && this.session.nameOfFile(path) ? this.hold(path) : []));
  }

  create(path: string, text: string): void {
    writeFileSync(this.hold(path, "w+").fd, text);
  }

  /** True if any had been deleted. */
  async writeBack(): Promise<boolean> {
    const deleted = [...this.#files].filter(([path]) => !existsSync(path));
    for (const [path, file] of deleted) {
      const content = createReadStream(path, { fd: file.fd, start: 0 });
      file.fd = this.#open(path, "a+");
      for await (const piece of content) writeFileSync(file.fd, piece);
    }
    return deleted.length > 0;
  }

  close(): void {
    for (const { fd } of this.#files.values()) closeSync(fd);
  }

  #open(path: string, flags: string): number {
    return this.session.createFile(() => openSync(path, flags, PRIVATE_FILE));
  }
}
