import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { errorCode, errorMessage, OmaError } from "../errors";

export interface Project {
  /** Absent outside any project. */
  root?: string;
  configFiles: string[];
}

/** Generous, because a config that is not found is a deadline that is lost. Notepad adds the `.txt`. */
const MAIN_CONFIG = /^oma[-_.]?config\.(ya?ml|json)(\.txt)?$/i;
const LOCAL_CONFIG = /^oma[-_.]?config[-_.]local\.(ya?ml|json)(\.txt)?$/i;

/** The nearest folder with the config, else with `.git` or `.agents`. A linked worktree uses its main checkout's. */
export function findProject(cwd: string, explicitRoot?: string): Project {
  if (explicitRoot !== undefined) {
    const root = requireFolder(resolve(cwd, explicitRoot), "--project-root");
    return { root, configFiles: configFilesIn(root) };
  }
  const found = searchUpward(cwd);
  const inMainCheckout = mapToMainCheckout(cwd);
  if (inMainCheckout === undefined) return found;
  const main = searchUpward(inMainCheckout);
  // A config that only the worktree's branch has must still count.
  return main.configFiles.length > 0 ? main : { root: main.root, configFiles: found.configFiles };
}

export function requireFolder(path: string, source: string): string {
  if (existsSync(path) && statSync(path).isDirectory()) return path;
  throw new OmaError(`${source}: no such folder: ${path}`);
}

function upwardFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upwardFrom(dirname(folder))];
}

function searchUpward(start: string): Project {
  let marked: string | undefined;
  for (const folder of upwardFrom(start)) {
    const hasAgents = existsSync(join(folder, ".agents"));
    const configFiles = hasAgents ? configFilesIn(folder) : [];
    if (configFiles.length > 0) return { root: folder, configFiles: withMainConfig(folder, configFiles) };
    if (!marked && (hasAgents || existsSync(join(folder, ".git")))) marked = folder;
  }
  return { root: marked, configFiles: [] };
}

/** A local file overlays a config and does not replace it, even if that config is further up. */
function withMainConfig(folder: string, files: string[]): string[] {
  const isComplete = MAIN_CONFIG.test(basename(files[0] ?? "")) || dirname(folder) === folder;
  return isComplete ? files : [...searchUpward(dirname(folder)).configFiles, ...files];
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

function mapToMainCheckout(cwd: string): string | undefined {
  for (const folder of upwardFrom(cwd)) {
    const dotGit = join(folder, ".git");
    if (!existsSync(dotGit)) continue;
    if (statSync(dotGit).isDirectory()) return undefined;
    // A submodule has such a file too, but no `commondir`.
    const gitDir = resolve(folder, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
    if (!existsSync(join(gitDir, "commondir"))) continue;
    const common = resolve(gitDir, readFileSync(join(gitDir, "commondir"), "utf8").trim());
    return basename(common) === ".git" ? join(dirname(common), relative(folder, cwd)) : undefined;
  }
  return undefined;
}
