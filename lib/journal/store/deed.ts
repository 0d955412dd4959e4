// A store's deed says where the store was last used. That tells a rename, which is followed, from a copy, which is history.
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { isSameFile } from "../../config/paths";
import { randomId } from "../names";
import { PRIVATE_FILE } from "./folders";
import type { Layout } from "./layout";
import { type Move, moveSchema } from "./moves";

export const DEED = ".project.json";
/** A file in the folder of a session that is history. It names the store of the original. */
const COPY_MARK = "copied-from";

const deedSchema = v.object({
  id: v.string(),
  root: v.string(),
  top: v.string(),
  store: v.string(),
  device: v.string(),
  inode: v.string(),
  moves: v.array(moveSchema),
});

export type Deed = v.InferOutput<typeof deedSchema>;

/** What a reader of one session needs to know about the place where it found the session. */
export interface Provenance {
  /** The store of the original, if this is a copy. */
  copiedFrom?: string;
  moves: Move[];
}

/** Only looks, so that it also holds for a store that cannot be written. */
export function provenanceOf(sessionFolder: string): Provenance {
  const store = dirname(sessionFolder);
  const deed = readDeed(store);
  const mark = join(sessionFolder, COPY_MARK);
  const unmarked = deed && standingOf(deed, store) === "copied" ? deed.store : store;
  const origin = existsSync(mark) ? readFileSync(mark, "utf8") : unmarked;
  return { copiedFrom: origin === store ? undefined : origin, moves: deed?.moves ?? [] };
}

export function describeCopy(sessionFolder: string, originalStore: string): string {
  const id = basename(sessionFolder);
  return `session ${id} is history here: it came with a copy of the project. The original is in ${originalStore}`;
}

export function standingOf(deed: Deed, store: string): "in place" | "moved" | "copied" {
  if (deed.store === store) return "in place";
  const isOriginalThere = readDeed(deed.store)?.id === deed.id;
  if (isOriginalThere) return isSameFile(deed.store, store) ? "in place" : "copied";
  // A rename keeps the inode. A move to another disk cannot, and neither can some ways of mounting a project.
  const { device, inode } = identify(store);
  return device === deed.device && inode !== deed.inode ? "copied" : "moved";
}

/** The first mark stays, because it names the true original. */
export function markAsCopy(sessionFolder: string, originalStore: string): void {
  const mark = join(sessionFolder, COPY_MARK);
  if (!existsSync(mark)) writeFileSync(mark, originalStore, { mode: PRIVATE_FILE });
}

/** A damaged deed counts as none, and is written anew from the sessions' own records. It must not block a cancel. */
export function readDeed(store: string): Deed | undefined {
  const path = join(store, DEED);
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, "utf8");
  try {
    return v.parse(deedSchema, JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function writeDeed({ root, store, repository }: Layout, moves: Move[], id = randomId()): void {
  const deed: Deed = { id, root, top: repository?.top ?? root, store, ...identify(store), moves };
  const draft = join(store, `${DEED}.new`);
  writeFileSync(draft, `${JSON.stringify(deed)}\n`, { mode: PRIVATE_FILE, flush: true });
  renameSync(draft, join(store, DEED));
}

export function identify(store: string): Pick<Deed, "device" | "inode"> {
  const { dev, ino } = statSync(store, { bigint: true });
  return { device: String(dev), inode: String(ino) };
}
