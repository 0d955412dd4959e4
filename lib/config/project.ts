import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { errorCode, errorMessage, OmaError } from "../errors";
import { isSameFile, upwardFrom } from "./paths";
import { repositoryAt } from "./repository";
import { type Trust, trustFrom } from "./trust";

export interface Project {
  /** Absent outside any project. */
  root?: string;
  configFiles: string[];
  /** An `.agents` folder whose config was passed over, because it is another user's. */
  distrusted?: string;
}

/** Generous, because a config that is not found is a deadline that is lost. Notepad adds the `.txt`. */
const MAIN_CONFIG = /^oma[-_.]?config\.(ya?ml|json)(\.txt)?$/i;
const LOCAL_CONFIG = /^oma[-_.]?config[-_.]local\.(ya?ml|json)(\.txt)?$/i;

/** The nearest folder with the config, else with a repository or `.agents`. A linked worktree uses its main checkout's. */
export function findProject(cwd: string, explicitRoot?: string): Project {
  if (explicitRoot !== undefined) {
    const root = realpathSync(requireFolder(resolve(cwd, explicitRoot), "--project-root"));
    return { root, configFiles: configFilesIn(root) };
  }
  const trust = trustFrom(cwd);
  const found = searchUpward(cwd, trust);
  const inMainCheckout = mapToMainCheckout(cwd, trust);
  if (inMainCheckout === undefined) return found;
  const main = searchUpward(inMainCheckout, trustFrom(inMainCheckout));
  // A config that only the worktree's branch has must still count.
  return main.configFiles.length > 0 ? main : { ...found, root: main.root };
}

export function requireFolder(path: string, source: string): string {
  if (existsSync(path) && statSync(path).isDirectory()) return path;
  throw new OmaError(`${source}: no such folder: ${path}`);
}

/** The counterpart of a folder in a linked worktree. A bare repository has no main checkout. */
export function mapToMainCheckout(cwd: string, trust: Trust): string | undefined {
  for (const folder of upwardFrom(cwd)) {
    const isMainCheckout = existsSync(join(folder, ".git", "objects"));
    if (isMainCheckout) return undefined;
    const repository = repositoryAt(folder, trust);
    if (!repository) continue;
    const { gitFolder, commonFolder } = repository;
    const isSubmodule = isSameFile(gitFolder, commonFolder);
    if (isSubmodule) continue;
    return basename(commonFolder) === ".git" ? join(dirname(commonFolder), relative(folder, cwd)) : undefined;
  }
  return undefined;
}

function searchUpward(start: string, trust: Trust): Project {
  let marked: string | undefined;
  let distrusted: string | undefined;
  for (const folder of upwardFrom(start)) {
    const agents = join(folder, ".agents");
    const hasAgents = trust(agents);
    if (!hasAgents && existsSync(join(agents, "oma-config.yaml"))) distrusted ??= agents;
    const files = hasAgents ? configFilesIn(folder) : [];
    if (files.length > 0) return { root: folder, configFiles: withMainConfig(folder, files, trust), distrusted };
    if (!marked && (hasAgents || repositoryAt(folder, trust))) marked = folder;
  }
  return { root: marked, configFiles: [], distrusted };
}

/** A local file overlays a config and does not replace it, even if that config is further up. */
function withMainConfig(folder: string, files: string[], trust: Trust): string[] {
  const isComplete = MAIN_CONFIG.test(basename(files[0] ?? "")) || dirname(folder) === folder;
  return isComplete ? files : [...searchUpward(dirname(folder), trust).configFiles, ...files];
}

function configFilesIn(root: string): string[] {
  const folder = join(root, ".agents");
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
    throw new OmaError(`cannot look for the config: ${errorMessage(error)}`);
  }
  return [MAIN_CONFIG, LOCAL_CONFIG].flatMap((pattern) => {
    const matches = names.filter((name) => pattern.test(name));
    if (matches.length > 1) throw new OmaError(`${folder}: holds both ${matches.join(" and ")}; keep one`);
    return matches.map((name) => join(folder, name));
  });
}
