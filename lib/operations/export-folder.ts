import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorMessage, OmaError } from "../errors";
import { PRIVATE_FILE } from "../journal/store/locations";
import { readLog, statLog } from "../session/logs";

const CHUNK_BYTES = 1024 * 1024;

/** The folder that an export fills, and the names of the files written so far. */
export class ExportFolder {
  readonly files: string[] = [];
  readonly #chunk = Buffer.allocUnsafe(CHUNK_BYTES);

  constructor(readonly folder: string) {}

  write(name: string, data: string | Uint8Array): void {
    this.#create(name, (fd) => writeFileSync(fd, data));
  }

  /** As far as the log goes now. A link that an agent planted among the logs is left out. */
  copy(name: string, log: string): void {
    const size = statLog(log)?.size;
    if (size === undefined) return;
    this.#create(name, (fd) => {
      for (let position = 0, count = 1; position < size && count > 0; position += count) {
        count = readLog(log, this.#chunk, position);
        writeFileSync(fd, this.#chunk.subarray(0, count));
      }
    });
  }

  #create(name: string, fill: (fd: number) => void): void {
    const path = join(this.folder, name);
    let fd: number | undefined;
    try {
      mkdirSync(dirname(path), { recursive: true });
      fd = openSync(path, "w", PRIVATE_FILE);
      fill(fd);
      this.files.push(name);
    } catch (error) {
      throw new OmaError(`cannot write ${path}: ${errorMessage(error)}`);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
