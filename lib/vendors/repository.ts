import { existsSync, realpathSync } from "node:fs";
import { isWithin, upwardFrom } from "../config/paths";
import { findRepository, type Repository } from "../config/repository";

/** Whoever owns it: the CLIs read a stranger's repository too. */
export function repositoryOf(cwd: string): Repository | undefined {
  return findRepository(realpathSync(cwd), existsSync);
}

/** `cwd` and the folders above it, up to the top of its repository: where the CLIs look for a project's settings. */
export function projectFolders(cwd: string): string[] {
  const folder = realpathSync(cwd);
  const top = repositoryOf(folder)?.top ?? folder;
  return upwardFrom(folder).filter((above) => isWithin(top, above));
}
