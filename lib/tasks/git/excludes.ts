// Hides by-products from the agent's own git, so that its `git add -A` does not put a `.env` into history.
import { realpathSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Variables } from "../../process/environment";
import { WITHOUT_GIT_LOCATION } from "./environment";
import type { GitPath } from "./paths";
import { readIfFile, type WorkFolder } from "./work-folder";

const CONFIG = "oma-config";
const EXCLUDES = "oma-excludes";
/** git tries every pattern on every file, so a folder with more by-products than this gets one pattern. */
const MAX_PATTERNS_PER_FOLDER = 200;

/**
 * What the steps of an isolated task get on top of the user's variables. `info/exclude` and the repository's config are shared
 * with the user's checkout, so the excludes come by a setting that holds only in this worktree.
 */
export function variablesForSteps({ path, gitFolder, userVariables: inherited }: WorkFolder): Variables {
  // git ends the name of a setting at its first "=".
  const condition = escapePattern(realpathSync.native(gitFolder).replaceAll("\\", "/")).replaceAll("=", "?");
  const setting = quote(`includeIf.gitdir:${condition}.path=${join(gitFolder, CONFIG)}`);
  const longPaths = process.platform === "win32" && quote("core.longpaths=true");
  return {
    ...WITHOUT_GIT_LOCATION,
    GIT_CEILING_DIRECTORIES: [dirname(path), inherited.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter),
    // Not GIT_CONFIG_KEY_0: vendors strip variables with KEY in their names, and git would then refuse to run.
    GIT_CONFIG_PARAMETERS: [inherited.GIT_CONFIG_PARAMETERS, setting, longPaths].filter(Boolean).join(" "),
  };
}

/** git reads only one file of excludes, so oma's begins with the user's. */
export async function writeExcludes(folder: WorkFolder, paths: GitPath[]): Promise<void> {
  const { gitFolder } = folder;
  const byFolder = new Map<GitPath, GitPath[]>();
  for (const path of paths.filter((one) => !/[\r\n]/.test(one))) {
    const [top = ""] = path.split("/", 1);
    (byFolder.get(top) ?? byFolder.set(top, []).get(top))?.push(path);
  }
  const hidden = [...byFolder].flatMap(([top, inside]) => (inside.length > MAX_PATTERNS_PER_FOLDER ? top : inside));
  const patterns = Buffer.from(hidden.map((path) => `\n/${escapePattern(path)}`).join(""), "latin1");
  const users = Buffer.from(await readUsersExcludes(folder));
  writeFileSync(join(gitFolder, EXCLUDES), Buffer.concat([users, patterns]));
  writeFileSync(join(gitFolder, CONFIG), `[core]\n\texcludesFile = ${JSON.stringify(join(gitFolder, EXCLUDES))}\n`);
}

async function readUsersExcludes({ path, plain, userVariables }: WorkFolder): Promise<string> {
  const { XDG_CONFIG_HOME, HOME, USERPROFILE = "" } = userVariables;
  const usual = join(XDG_CONFIG_HOME || join(HOME || USERPROFILE, ".config"), "git", "ignore");
  const file = (await plain.find(["config", "--type=path", "--get", "core.excludesFile"])) ?? usual;
  return readIfFile(resolve(path, file)) ?? "";
}

export function escapePattern(path: string): string {
  return path.replace(/[\\*?[ ]/g, "\\$&");
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
