import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { EXIT, OmaError } from "../errors";
import type { Command, Invocation } from "./command";
import type { Variables } from "./environment";
import { resolveOnWindows } from "./windows/command";
import { DISK } from "./windows/files";
import { quoteForPasting } from "./windows/quoting";
import { searchPath } from "./windows/search";

const IS_WINDOWS = process.platform === "win32";

/** What execvp searches when PATH is not set. */
const DEFAULT_PATH = "/usr/bin:/bin";

/** Throws an OmaError with a shell's exit code: 127 if there is no such program, 126 if it cannot be run. */
export function resolveCommand(command: Command, cwd: string, variables: Variables): Invocation {
  const argv = typeof command === "string" ? ["/bin/sh", "-c", command] : [...command];
  if (argv.some((word) => word.includes("\0"))) throw new OmaError("a command cannot hold a NUL character");
  if (IS_WINDOWS) return resolveOnWindows(command, { cwd, variables, files: DISK });
  const [name = ""] = argv;
  const found = findProgram(name, cwd, variables);
  // A path stays as it was written, because a script sees it as $0.
  return { program: name.includes("/") ? name : found, argv };
}

export function findProgram(name: string, cwd: string, variables: Variables): string {
  if (IS_WINDOWS) return searchPath(name, { cwd, variables, files: DISK });
  const isPath = name.includes("/");
  const folders = isPath ? [""] : (variables.PATH ?? DEFAULT_PATH).split(delimiter);
  let unusable: string | undefined;
  for (const folder of name ? folders : []) {
    const path = resolve(cwd, folder, name);
    const kind = classify(path);
    if (kind === "program") return path;
    if (kind === "file" || (kind === "folder" && (isPath || name === "." || name === ".."))) unusable ??= path;
  }
  if (unusable) throw new OmaError(`${unusable}: not an executable file`, EXIT.cannotExecute);
  throw new OmaError(`${name}: command not found`, EXIT.notFound);
}

function classify(path: string): "program" | "file" | "folder" | undefined {
  let kind: "file" | undefined;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isDirectory()) return "folder";
    kind = "file";
    accessSync(path, constants.X_OK);
    return "program";
  } catch {
    return kind;
  }
}

export function describeCommand(command: Command): string {
  return typeof command === "string" ? command : command.map(quoteWord).join(" ");
}

/** For lines that people paste into their shell. */
function quoteWord(word: string): string {
  if (IS_WINDOWS) return quoteForPasting(word);
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
