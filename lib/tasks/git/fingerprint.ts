import { createHash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { askGit } from "./old-git";

/** Where agents and oma keep their bookkeeping, claims included. */
const BOOKKEEPING = /(^|\/)\.agents\/(state|results)\//;
const NOT_THE_WORK = new Set([".git", "node_modules"]);

/** Changes whenever a file in the workspace does. In a repository, ignored files do not count. */
export async function fingerprint(workspace: string, except?: string): Promise<string> {
  const hash = createHash("sha256");
  for (const name of [...new Set(await listFiles(workspace))].sort()) {
    const path = join(workspace, name);
    const stats =
      BOOKKEEPING.test(name) || path === except ? undefined : lstatSync(path, { bigint: true, throwIfNoEntry: false });
    // git lists a submodule as one entry.
    if (stats?.isDirectory()) hash.update(await fingerprint(path));
    else if (stats) hash.update(`${name}\0${stats.size}\0${stats.mtimeNs}\0${stats.ctimeNs}\0`);
  }
  return hash.digest("hex");
}

async function listFiles(workspace: string): Promise<string[]> {
  const listed = await askGit(workspace, "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  const names = listed?.split("\0").filter((name) => name !== "" && name !== "./");
  // git lists nothing in a folder that it ignores.
  return names?.length ? names : walk(workspace, "");
}

function walk(root: string, prefix: string): string[] {
  return readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
    const name = prefix + entry.name;
    if (NOT_THE_WORK.has(entry.name) || BOOKKEEPING.test(name)) return [];
    return entry.isDirectory() ? walk(root, `${name}/`) : [name];
  });
}
