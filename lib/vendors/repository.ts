import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** `cwd` and the folders above it, up to the root of its repository: where the CLIs look for a project's settings. */
export function projectFolders(cwd: string): string[] {
  const folders: string[] = [];
  for (let folder = realpathSync(cwd); folder !== folders.at(-1); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
  }
  return folders.slice(0, 1);
}
