import { closeSync, openSync, readSync } from "node:fs";
import { errorCode, errorMessage, OmaError } from "../errors";
import { LIMITS, mebibytes } from "./limits";

const CHUNK_BYTES = 64 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "is a folder, not a file",
  EACCES: "permission denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8 text; save it as UTF-8",
};

/** Reads a user's file, or a pipe, as UTF-8 without its BOM. */
export function readTextFile(path: string): string {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    return readText(fd, path);
  } catch (error) {
    throw explain(error, path);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export function readStandardInput(): string {
  return readText(0, "standard input");
}

function readText(fd: number, name: string): string {
  try {
    const bytes = readUpToLimit(fd);
    if (bytes.length > LIMITS.fileBytes) throw new OmaError(`${name}: larger than ${mebibytes(LIMITS.fileBytes)}`);
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw explain(error, name);
  }
}

function readUpToLimit(fd: number): Buffer {
  const chunks: Buffer[] = [];
  for (let total = 0; total <= LIMITS.fileBytes; ) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const count = readSync(fd, chunk);
    if (count === 0) break;
    chunks.push(Buffer.from(chunk.subarray(0, count)));
    total += count;
  }
  return Buffer.concat(chunks);
}

function explain(error: unknown, name: string): OmaError {
  if (error instanceof OmaError) return error;
  return new OmaError(`${name}: ${CAUSES[errorCode(error) ?? ""] ?? errorMessage(error)}`);
}
