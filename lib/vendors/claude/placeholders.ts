// On Linux, Claude Code's sandbox guards a file that does not exist by mounting over an empty one, which a KILL leaves
// behind. Those are read-only, as no file is that git checks out or that git holds as a lock.
import { existsSync, lstatSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { projectFolders } from "../repository";

const NAMES = [
  ".bash_profile",
  ".bashrc",
  ".gitconfig",
  ".gitmodules",
  ".idea",
  ".mcp.json",
  ".profile",
  ".ripgreprc",
  ".vscode",
  ".zprofile",
  ".zshrc",
];
const ANY_WRITE = 0o222;

/** Call it only when no agent is at work in `cwd`: removing a placeholder lifts the guard on its path. Never throws. */
export function removePlaceholders(cwd: string): void {
  if (process.platform !== "linux") return;
  const own = join(cwd, ".claude");
  const inOwn = orNothing(() => readdirSync(own)) ?? [];
  const lock = orNothing(() => configLockOf(cwd)) ?? [];
  const paths = [...NAMES.map((name) => join(cwd, name)), ...inOwn.map((name) => join(own, name)), lock].flat();
  for (const path of paths) orNothing(() => isPlaceholder(path) && rmSync(path));
  // The sandbox also leaves these two folders, which rmdir removes only if they are empty.
  orNothing(() => {
    rmdirSync(join(own, ".cc-writes"));
    rmdirSync(own);
  });
}

function isPlaceholder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size === 0 && (stats.mode & ANY_WRITE) === 0;
}

/** While this placeholder is there, git can change no setting of the repository. */
function configLockOf(cwd: string): string {
  const root = projectFolders(cwd).at(-1) ?? cwd;
  const dotGit = join(root, ".git");
  if (!lstatSync(dotGit).isFile()) return join(dotGit, "config.lock");
  const gitFolder = resolve(root, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
  const pointer = join(gitFolder, "commondir");
  return resolve(gitFolder, existsSync(pointer) ? readFileSync(pointer, "utf8").trim() : "", "config.lock");
}

/** A folder may be missing, or out of reach; the rest is still worth tidying. */
function orNothing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
