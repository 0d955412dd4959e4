// Reads the names in git's index, as gitformat-index(5) describes it, to tell what came with a clone.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { findRepository, type Repository } from "../../config/repository";
import { trustFrom } from "../../config/trust";

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;

/** The entries of a folder that are, or hold, tracked files. In lower case, because some file systems ignore case. */
export function trackedNamesIn(folder: string): Set<string> {
  const repository = findRepository(folder, trustFrom(folder));
  if (!repository) return new Set();
  const way = relative(repository.top, folder).replaceAll(sep, "/").toLowerCase();
  const prefix = way && `${way}/`;
  const below = trackedPaths(repository).filter((path) => path.startsWith(prefix));
  return new Set(below.map((path) => path.slice(prefix.length).replace(/\/.*/s, "")));
}

function trackedPaths({ gitFolder, commonFolder }: Repository): string[] {
  const config = join(commonFolder, "config");
  const isSha256 = existsSync(config) && /^\s*objectformat\s*=\s*sha256/im.test(readFileSync(config, "utf8"));
  // A split index keeps most of its names in a second file.
  const indexes = readdirSync(gitFolder).filter((name) => name === "index" || name.startsWith("sharedindex."));
  return indexes
    .flatMap((name) => namesIn(readFileSync(join(gitFolder, name)), isSha256 ? 32 : 20))
    .map((name) => Buffer.from(name, "latin1").toString().toLowerCase());
}

/** As Latin-1, because version 4 counts in bytes what a name shares with the one before. */
function namesIn(index: Buffer, hashBytes: number): string[] {
  const [isCompressed, count] = [index.readUInt32BE(4) === 4, index.readUInt32BE(8)];
  const names: string[] = [];
  for (let entry = HEADER_BYTES; names.length < count; ) {
    const flags = entry + STAT_BYTES + hashBytes;
    const afterFlags = flags + (index.readUInt16BE(flags) & EXTENDED_FLAG ? 4 : 2);
    const previous = isCompressed ? (names.at(-1) ?? "") : "";
    const [dropped, start] = isCompressed ? readVarint(index, afterFlags) : [0, afterFlags];
    const end = index.indexOf(0, start);
    names.push(previous.slice(0, previous.length - dropped) + index.toString("latin1", start, end));
    entry = isCompressed ? end + 1 : entry + ((end - entry + 8) & ~7);
  }
  return names;
}

/** Gives the number, and the offset after it. */
function readVarint(bytes: Buffer, offset: number): [number, number] {
  let value = -1;
  for (let at = offset; ; at++) {
    const byte = bytes.readUInt8(at);
    value = (value + 1) * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
}
