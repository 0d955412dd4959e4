// On Linux, Claude Code's sandbox guards a file that does not exist by mounting over an empty one, which a KILL leaves
// behind. Those are read-only, as no file is that git checks out or that git holds as a lock.
import { lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { repositoryOf } from "../repository";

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
  const gitFolder = orNothing(() => repositoryOf(cwd)?.commonFolder);
  // While this placeholder is there, git can change no setting of the repository.
  const lock = gitFolder ? join(gitFolder, "config.lock") : [];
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

/** A folder may be missing, or out of reach; the rest is still worth tidying. */
function orNothing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
