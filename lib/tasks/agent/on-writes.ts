import { type FSWatcher, watch } from "node:fs";
import { statLog } from "../../session/logs";

/** For files that are yet to appear, and for file systems that report no changes. */
const POLL_MS = 25;

/** Calls `listener` when one of the files is written to, and often besides. Returns how to stop listening. */
export function onWrites(paths: () => string[], listener: () => void): () => void {
  const watchers = new Map<string, FSWatcher | undefined>();
  const timer = setInterval(() => {
    listener();
    for (const path of paths()) if (!watchers.has(path) && statLog(path)) watchers.set(path, tryWatch(path, listener));
  }, POLL_MS).unref();
  return () => {
    clearInterval(timer);
    for (const watcher of watchers.values()) watcher?.close();
  };
}

/** The OS limits how many files a user may watch. The timer covers the rest. */
function tryWatch(path: string, listener: () => void): FSWatcher | undefined {
  try {
    return watch(path, { persistent: false }, listener).on("error", () => {});
  } catch {
    return undefined;
  }
}
