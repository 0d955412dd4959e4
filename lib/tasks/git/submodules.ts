// Submodules in a worktree. Each is a clone of the user's, so that nothing done in it can change the user's checkout.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { OmaError } from "../../errors";
import type { Change, Changes } from "./changes";
import type { Git } from "./git";
import { GITLINK_MODE } from "./index-listing";
import { type GitPath, listPaths, namesIn, readable, statsOf } from "./paths";
import { isUnready, markReady, markUnready } from "./places";
import { findCommit } from "./repository";
import { inFolder, type WorkFolder } from "./work-folder";

const OWN_TIPS = ["HEAD", "refs/stash"];
const FROM_DISK = ["-c", "protocol.file.allow=always"];

/**
 * Checks out those submodules that are checked out in `sources`, the user's checkout first. Each comes from the
 * first source that has its commit, so no network is used.
 */
export async function checkOutSubmodules(folder: WorkFolder, sources: string[]): Promise<void> {
  if (!existsSync(join(folder.path, ".gitmodules"))) return;
  const [names, commits] = await Promise.all([readNames(folder), readGitlinks(folder.plain, "HEAD")]);
  for (const [path, commit] of commits) {
    const [name, ours] = [names.get(path), join(folder.path, readable(path))];
    const originals = sources
      .map((source) => join(source, readable(path)))
      .filter((at) => existsSync(join(at, ".git")));
    // A sparse checkout has no folder for a submodule that it leaves out.
    if (name === undefined || !statsOf(folder.path, path)?.isDirectory()) continue;
    const submodule = { path: ours, gitFolder: join(folder.gitFolder, "modules", name), ...inFolder(folder, ours) };
    const isUnmade = existsSync(submodule.gitFolder) ? isUnready(submodule.gitFolder) : !isFilled(folder.path, path);
    if (isUnmade) await checkOutFrom(originals, submodule, commit);
    if (existsSync(join(ours, ".git"))) await checkOutSubmodules(submodule, originals);
  }
}

async function checkOutFrom(originals: string[], submodule: WorkFolder, commit: string): Promise<void> {
  for (const path of originals) {
    const original = inFolder(submodule, path).plain;
    if (!(await findCommit(original, commit))) continue;
    markUnready(submodule.gitFolder);
    await clone(original, submodule);
    await submodule.supervised.run(["checkout", "--quiet", "--force", "--detach", commit]);
    // This writes only to the clone's own config. Without it, git takes the inner submodules for unwanted.
    if (existsSync(join(submodule.path, ".gitmodules")))
      await submodule.supervised.run(["submodule", "--quiet", "init"]);
    return markReady(submodule.gitFolder);
  }
  if (originals.length === 0) return;
  throw new OmaError(
    `the submodule ${originals[0]} lacks the commit ${commit}; run "git submodule update --recursive"`,
  );
}

/** The clone gets the original's remote, and what the original knows of it, as if it had been cloned from there. */
async function clone(original: Git, { path, gitFolder, supervised }: WorkFolder): Promise<void> {
  // An earlier clone may have been cut short.
  for (const remains of [gitFolder, path]) rmSync(remains, { recursive: true, force: true });
  mkdirSync(path);
  const options = ["--quiet", "--no-checkout", "--origin=origin", `--separate-git-dir=${gitFolder}`];
  await supervised.run([...FROM_DISK, "clone", ...options, "--", original.cwd, path]);
  const refs = "+refs/remotes/origin/*:refs/remotes/origin/*";
  await supervised.run([...FROM_DISK, "fetch", "--quiet", "--prune", "--no-recurse-submodules", original.cwd, refs]);
  const url = await original.find(["config", "--get", "remote.origin.url"]);
  if (url !== undefined) await supervised.run(["config", "--", "remote.origin.url", url]);
}

/** The paths that are meant to be submodules, each with its commit at `start` if it had one. */
export async function findSubmodules(folder: WorkFolder, start: string): Promise<Map<GitPath, string | undefined>> {
  const [names, commits] = await Promise.all([readNames(folder), readGitlinks(folder.plain, start)]);
  return new Map([...names.keys(), ...commits.keys()].map((path) => [path, commits.get(path)]));
}

/** Submodules with work that a commit of the enclosing repository cannot hold: files, or commits that no remote has. */
export async function findWorkInSubmodules(
  folder: WorkFolder,
  start: string,
  { changes, work }: { changes: Changes; work: Change[] },
): Promise<GitPath[]> {
  const filled = changes.index.gitlinks().filter((path) => isFilled(folder.path, path));
  if (filled.length === 0) return [];
  const submodules = await findSubmodules(folder, start);
  const dirty = new Set(work.filter(({ isDirtyInside }) => isDirtyInside).map(({ path }) => path));
  const holdsWork = async (path: GitPath): Promise<boolean> => {
    if (dirty.has(path) || !statsOf(folder.path, `${path}/.git`)) return true;
    const { plain } = inFolder(folder, join(folder.path, readable(path)));
    const known = ["--remotes", submodules.get(path) ?? []].flat();
    return (await plain.run(["rev-list", "--max-count=1", "--ignore-missing", ...OWN_TIPS, "--not", ...known])) !== "";
  };
  const found: GitPath[] = [];
  for (const path of filled) if (submodules.has(path) && (await holdsWork(path))) found.push(path);
  return found;
}

export function isFilled(root: string, path: GitPath): boolean {
  return statsOf(root, path)?.isDirectory() === true && namesIn(root, path).length > 0;
}

/** By path. A name that would lead out of git's folder is left out, as git leaves it out. */
async function readNames({ path, plain }: WorkFolder): Promise<Map<GitPath, string>> {
  if (!existsSync(join(path, ".gitmodules"))) return new Map();
  const entries = await listPaths(plain, ["config", "--file=.gitmodules", "-z", "--list"]);
  const matches = entries.map((entry) => /^submodule\.(.+)\.path\n(.+)$/.exec(entry) ?? []);
  return new Map(
    matches.flatMap(([, name, at]) =>
      name && at && !/(^|[\\/])\.\.?([\\/]|$)/.test(name) ? [[at, readable(name)]] : [],
    ),
  );
}

async function readGitlinks(git: Git, commit: string): Promise<Map<GitPath, string>> {
  const entries = await listPaths(git, ["ls-tree", "-r", "-z", commit]);
  const matches = entries.filter((entry) => entry.startsWith(GITLINK_MODE)).map((entry) => / (\w+)\t(.*)/s.exec(entry));
  return new Map(matches.map((match) => [match?.[2] ?? "", match?.[1] ?? ""]));
}
