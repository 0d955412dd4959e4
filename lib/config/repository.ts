// Finds a repository from its files, as gitrepository-layout(5) describes them. Starting git would slow every command.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { upwardFrom } from "./paths";
import type { Trust } from "./trust";

export interface Repository {
  /** The top of the checkout. */
  top: string;
  /** What git keeps for this checkout alone, such as its index. */
  gitFolder: string;
  /** What all checkouts of the repository share. */
  commonFolder: string;
}

/** The nearest repository at or above `folder`. */
export function findRepository(folder: string, trust: Trust): Repository | undefined {
  for (const top of upwardFrom(folder)) {
    const repository = repositoryAt(top, trust);
    if (repository) return repository;
  }
  return undefined;
}

/** Nothing for a `.git` that is no repository, such as the empty one that Codex's sandbox leaves behind. */
export function repositoryAt(top: string, trust: Trust): Repository | undefined {
  const dotGit = join(top, ".git");
  if (!trust(dotGit)) return undefined;
  const gitFolder = statSync(dotGit).isFile() ? readPointer(dotGit, top) : dotGit;
  if (!existsSync(join(gitFolder, "HEAD"))) return undefined;
  const pointer = join(gitFolder, "commondir");
  const commonFolder = existsSync(pointer) ? readPointer(pointer, gitFolder) : gitFolder;
  if (!existsSync(join(commonFolder, "objects"))) return undefined;
  return { top, gitFolder, commonFolder: realpathSync(commonFolder) };
}

/** The path that one of git's one-line files names. A relative one starts at `base`. */
export function readPointer(file: string, base: string): string {
  return resolve(
    base,
    readFileSync(file, "utf8")
      .replace(/^gitdir:/, "")
      .trim(),
  );
}
