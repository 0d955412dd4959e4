// git writes a checkout's files first and moves its branch last. If it is killed in between, or a filter fails, what it
// has written and deleted looks like the user's own changes, and would be in the way of every later landing.
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { Git } from "../git/git";
import { asInput, type GitPath, listPaths, statsOf, withParents } from "../git/paths";
import { findCommit } from "../git/repository";

const NAMES_THAT_DIFFER = ["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z"];
const RESTORE = [
  ...["--literal-pathspecs", "restore", "--staged", "--worktree"],
  ...["--pathspec-from-file=-", "--pathspec-file-nul"],
];

/** A fast-forward that may have begun. It is kept in `file` for as long as the checkout may lie between the commits. */
interface Intent {
  file: string;
  from: string;
  to: string;
  /** The files that are to change, and that were there at the start. */
  present: GitPath[];
}

export function writeIntent({ file, from, to, present }: Intent): void {
  writeFileSync(file, asInput([from, to, ...present]));
}

/** Undoes what git did under the intent in `file`, if there is one, except where the user has made changes since. */
export async function takeBackHalfDone(git: Git, file: string): Promise<void> {
  if (!existsSync(file)) return;
  const [from, to, ...present] = readFileSync(file, "latin1").split("\0");
  if (from && to && (await findCommit(git, "HEAD")) === from && (await findCommit(git, to))) {
    const intent = { file, from, to, present };
    const written = await findWritten(git, intent);
    if (written.length > 0) {
      await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], asInput(written));
      await git.run(RESTORE, asInput(written));
    }
    const deleted = await findDeleted(git, intent);
    if (deleted.length > 0) await git.run(RESTORE, asInput(deleted));
  }
  rmSync(file);
}

/** The files that are newer than the intent and just as `to` has them, so that taking them back loses nothing. */
async function findWritten(git: Git, { file, from, to }: Intent): Promise<GitPath[]> {
  const began = statSync(file, { bigint: true }).mtimeNs;
  const changed = await listPaths(git, [...NAMES_THAT_DIFFER, "--diff-filter=d", from, to, "--"]);
  const newer = changed.filter((path) => (statsOf(git.cwd, path)?.ctimeNs ?? -1n) >= began);
  if (newer.length === 0) return [];
  const index = `${file}-index`;
  try {
    const asLanded = git.with({ GIT_INDEX_FILE: index });
    await asLanded.run(["read-tree", to]);
    await asLanded.run(["update-index", "-q", "--refresh"]);
    const edited = new Set(await listPaths(asLanded, NAMES_THAT_DIFFER));
    return newer.filter((path) => !edited.has(path));
  } finally {
    rmSync(index, { force: true });
  }
}

/** The files of `from` that have gone since the start, unless a file of the user's now stands where their folder was. */
async function findDeleted(git: Git, { from, to, present }: Intent): Promise<GitPath[]> {
  const tracked = new Set(await listPaths(git, [...NAMES_THAT_DIFFER, "--diff-filter=a", from, to, "--"]));
  const isFree = (path: GitPath): boolean =>
    [...withParents(path)].every((up) => statsOf(git.cwd, up)?.isDirectory() ?? true);
  return present.filter((path) => tracked.has(path) && !statsOf(git.cwd, path) && isFree(path));
}
