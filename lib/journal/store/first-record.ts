import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { JOURNAL } from "./folders";

const FIRST_RECORD_BYTES = 16_384;
const origin = v.object({ uid: v.string(), root: v.string() });

/** Which session this is, and where it was opened. Nothing if that cannot be read: opening the journal then says why. */
export function readOrigin(sessionFolder: string): v.InferOutput<typeof origin> | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(join(sessionFolder, JOURNAL), "r");
    const bytes = Buffer.allocUnsafe(FIRST_RECORD_BYTES);
    const [line = ""] = bytes.toString("utf8", 0, readSync(fd, bytes)).split("\n", 1);
    return v.parse(origin, JSON.parse(line.trim()));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
