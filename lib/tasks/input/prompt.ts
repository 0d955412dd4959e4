import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { readTextFile } from "../../config/text-file";
import { OmaError } from "../../errors";

const MAX_PATH_LENGTH = 4096;
const DOCUMENT = /\.(md|markdown|txt|prompt|rst)$/i;
/** `./my task.md` or `prompts/my task.md`; not `src/a.ts must match b.md`, nor `/review b.md`. */
const OPENS_A_PATH = /^(\.\.?[/\\]|\S+[/\\][^\s./\\]+ [^\s/\\]+$)/;

/** `given` is the prompt, or the path of a file that holds it. A mistyped path is never sent as the prompt. */
export function readPrompt(given: string, folders: string[]): string {
  const name = given.trim();
  if (name.length > MAX_PATH_LENGTH || name.includes("\n")) return given;
  const path = folders.map((folder) => resolve(folder, name)).find(isReadable);
  if (path !== undefined) return readTextFile(path);
  if (looksLikePath(name)) throw new OmaError(`no such prompt file: ${name}`);
  return given;
}

function isReadable(path: string): boolean {
  return existsSync(path) && !statSync(path).isDirectory();
}

function looksLikePath(name: string): boolean {
  if (name.includes("://")) return false;
  if (/\s/.test(name)) return DOCUMENT.test(name) && OPENS_A_PATH.test(name);
  // A lone leading slash is a slash command.
  return DOCUMENT.test(name) || /.[/\\]./.test(name);
}
