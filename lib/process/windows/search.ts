import { win32 } from "node:path";
import { EXIT, OmaError } from "../../errors";
import { readVariable, type Variables } from "../environment";
import type { Files } from "./files";

/** Where a command is resolved. */
export interface Place {
  cwd: string;
  variables: Variables;
  files: Files;
}

/** PATHEXT's other entries, such as .JS, are documents that Explorer's associations open. */
const RUNNABLE = [".com", ".exe", ".bat", ".cmd"];

/** Throws an OmaError with a shell's exit code. */
export function searchPath(name: string, place: Place): string {
  const program = findRunnable(name, place);
  if (program) return program;
  const unusable = candidates(name, place).find((path) => place.files.isFile(path));
  if (!unusable) throw new OmaError(`${name}: command not found`, EXIT.notFound);
  throw new OmaError(`${unusable}: not an executable file; start a script through its interpreter`, EXIT.cannotExecute);
}

export function findRunnable(name: string, place: Place): string | undefined {
  const listed = readVariable(place.variables, "PATHEXT", "win32")?.toLowerCase().split(";") ?? [];
  const chosen = listed.filter((extension) => RUNNABLE.includes(extension));
  const suffixes = [...(isRunnable(name) ? [""] : []), ...(chosen.length > 0 ? chosen : RUNNABLE)];
  const paths = candidates(name, place).flatMap((stem) => suffixes.map((suffix) => stem + suffix));
  return paths.find((path) => place.files.isFile(path));
}

/** Unlike cmd.exe's, never in the working folder unless asked: an agent could have left a `git.cmd` there. */
function candidates(name: string, { cwd, variables }: Place): string[] {
  const folders = /[\\/:]/.test(name) ? [""] : splitPath(readVariable(variables, "PATH", "win32") ?? "");
  return name ? folders.map((folder) => win32.resolve(cwd, folder, name)) : [];
}

function isRunnable(name: string): boolean {
  return RUNNABLE.includes(win32.extname(name).toLowerCase());
}

/** Quotes protect a semicolon in a folder's name. */
function splitPath(path: string): string[] {
  return (path.match(/(?:"[^"]*"|[^;])+/g) ?? []).map((folder) => folder.replaceAll('"', "")).filter(Boolean);
}
