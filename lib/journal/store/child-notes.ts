// A command in a sandbox cannot write to the journals above it. It names its own session in the temporary store instead.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE } from "./folders";
import { createTemporaryStore, temporaryStores } from "./user-stores";

/** The note only informs a report, so a failure stops nothing. */
export function noteChild(parentUid: string, childFolder: string): void {
  try {
    appendFileSync(notesPath(createTemporaryStore(), parentUid), `${childFolder}\0`, { mode: PRIVATE_FILE });
  } catch {
    // The sandbox keeps the temp folder read-only too.
  }
}

export function notedChildren(parentUid: string): string[] {
  const files = temporaryStores().map((store) => notesPath(store, parentUid));
  return files.filter(existsSync).flatMap((file) => readFileSync(file, "utf8").split("\0").slice(0, -1));
}

function notesPath(store: string, parentUid: string): string {
  return join(store, `.children-${encodeURIComponent(parentUid)}`);
}
