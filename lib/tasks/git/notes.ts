// What oma remembers about a worktree's files. It is kept beside the worktree's index, and goes when that goes.
import { lstatSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { OmaError } from "../../errors";
import { maybe, number, text, texts } from "../../journal/shapes";
import { pollUntil } from "../../process/wait";
import { readIfFile, type WorkFolder } from "./work-folder";

const NOTES = "oma-notes.json";
/** A file system with a slower clock is not waited for. Its newest by-products are then kept, as if they were work. */
const LONGEST_TICK_MS = 20;

/** From its first time up to, but without, its second, on the clock of the worktree's file system. */
const period = v.tuple([number, number]);
/** `server` is a setup that left processes running. `unknown` is a setup or check in which oma died. */
const origin = v.picklist(["copy", "step", "server", "unknown"]);
/** `entry` is what the index had for a tracked path. */
const byProduct = v.object({ path: text, stamp: text, origin, entry: maybe(text) });

/** The agent's work before a step: a tree of it, its paths that differed from `head`, and those that existed. */
const safeguard = v.object({ head: text, tree: text, changed: texts, present: texts });

const schema = v.object({
  /** When git wrote the files. */
  checkout: maybe(period),
  /** Submodules and copies are in place. */
  isFurnished: maybe(v.boolean()),
  byProducts: v.optional(v.array(byProduct), () => []),
  /** The ignored files and folders that first appeared during one of `periods`. */
  ignored: v.optional(texts, () => []),
  /** When copies were made, or setup or checks ran. */
  periods: v.optional(v.array(period), () => []),
  /** Set during such a period: the changed and ignored paths that were the agent's when it began. */
  workBefore: maybe(texts),
  safeguard: maybe(safeguard),
  /** Commits on no branch, to which oma has given one. */
  rescued: v.optional(texts, () => []),
});

export type Notes = v.InferOutput<typeof schema>;
export type Period = v.InferOutput<typeof period>;
export type Safeguard = v.InferOutput<typeof safeguard>;
export type ByProduct = v.InferOutput<typeof byProduct>;

export function readNotes({ gitFolder }: WorkFolder): Notes {
  const file = join(gitFolder, NOTES);
  const content = readIfFile(file) ?? "{}";
  try {
    return v.parse(schema, JSON.parse(content));
  } catch {
    throw new OmaError(`${file} is damaged, so oma cannot tell the agent's files from those of setup and checks`);
  }
}

export function updateNotes(folder: WorkFolder, changes: Partial<Notes>): void {
  const file = join(folder.gitFolder, NOTES);
  writeFileSync(`${file}.new`, JSON.stringify({ ...readNotes(folder), ...changes }));
  renameSync(`${file}.new`, file);
}

/** A file system's clock is coarser than the process's, and may be another machine's. */
export function fileSystemTime(folder: string): number {
  utimesSync(folder, new Date(), new Date());
  return Number(lstatSync(folder, { bigint: true }).ctimeMs);
}

/** A time after every write so far, and not after any write to come. It waits a moment for the clock's next tick. */
export async function nextFileSystemTime(folder: string): Promise<number> {
  const now = fileSystemTime(folder);
  await pollUntil(() => fileSystemTime(folder) > now, LONGEST_TICK_MS);
  return fileSystemTime(folder);
}

export function isDuring([start, end]: Period, time: bigint): boolean {
  return start <= time && time < end;
}
